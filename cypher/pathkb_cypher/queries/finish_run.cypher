MATCH (run:PathkbRun {id: $run})
SET run.state = 'finished', run.finished = datetime(), run.written = $written
