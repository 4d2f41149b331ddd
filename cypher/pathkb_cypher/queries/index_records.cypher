// The variant is a label of ours and its keys, or None and a key of our proposals.
{% set label, keys = variant -%}
CREATE INDEX {{ ("pathkb_" ~ (label or schema.inferred) ~ "_" ~ keys[0]) | quote }} IF NOT EXISTS
FOR {{ "(x:" ~ label ~ ")" if label else "()-[x:" ~ graph.inferred ~ "]-()" }}
ON (x.{{ keys | join(", x.") }})
