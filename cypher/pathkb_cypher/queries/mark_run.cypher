MATCH (run:PathkbRun {id: $run})
SET run.state = $state, run[$state] = datetime()
