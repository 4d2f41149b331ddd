MATCH (r:PathkbRun)
RETURN r.id AS run, r.state AS state, toString(r.started) AS started,
       toString(r.finished) AS finished, r.written AS written, r.retired AS retired,
       r.relations AS relations, r.settings AS settings, r.reliability AS reliability
ORDER BY r.started DESC
