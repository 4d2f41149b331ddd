{#- For a user to paste into Neo4j Browser. A line for each edge, as a path may cross one twice. -#}
{% macro node(id) -%}
{% set label = schema.label_of(id) %}{% set key = id.removeprefix(schema.prefix(label)) -%}
(:{{ label.label | plain }} { {{- label.key | plain }}: {{ key if label.integer else key | literal -}} })
{%- endmacro %}

{%- macro edge(name, is_phrase) -%}
{% set first, cut, last = name.partition(" … ") -%}
{% if not is_phrase -%}
[:{{ name | plain }}]
{%- elif cut -%}
[m:{{ schema.mention | plain }} WHERE m.phrase STARTS WITH {{ (first ~ " ") | literal }} AND m.phrase ENDS WITH {{ (" " ~ last) | literal }}]
{%- else -%}
[:{{ schema.mention | plain }} {phrase: {{ name | literal }}}]
{%- endif %}
{%- endmacro %}

{%- for head, name, is_phrase, tail in variant -%}
{{ "UNION " if not loop.first }}MATCH p = {{ node(head) }}-{{ edge(name, is_phrase) }}->{{ node(tail) }} RETURN p
{% endfor %}
