CREATE CONSTRAINT pathkb_entity IF NOT EXISTS FOR (n:{{ graph.entity }}) REQUIRE n.id IS UNIQUE
