CREATE CONSTRAINT pathkb_entity IF NOT EXISTS
FOR (n:{{ graph.entity }}) REQUIRE {{ graph.id("n") }} IS UNIQUE
