MERGE (run:PathkbRun {id: $run})
ON CREATE SET run += $record, run.state = 'unfinished', run.started = datetime(),
              run.written = 0, run.retired = 0
