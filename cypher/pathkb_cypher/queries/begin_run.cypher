MERGE (run:PathkbRun {id: $run})
SET run.state = 'unfinished', run.started = datetime(), run.relations = $relations,
    run.settings = $settings
