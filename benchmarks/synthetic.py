"""Synthetic facts for timing."""

import duckdb


def write_facts(path, count):
    """Ten facts an entity, in 200 relations, with skewed tails. The same at every call."""
    entities = count // 10
    duckdb.sql(f"""
        SELECT '/m/' || hash(i, 1) % {entities}, '/domain/type/relation_' || hash(i, 2) % 200,
               '/m/' || floor({entities} * (hash(i, 3) / 2 ** 64) ** 2)::BIGINT
        FROM range({count}) AS facts(i)""").write_csv(str(path), sep="\t", header=False)
    return path
