{# The graph's shape. The queries beside this file use these as graph.NAME. #}

{% set entity = schema.labels | map(attribute="label") | map("quote") | join("|") %}
{% set mention = schema.mention | quote %}
{% set inferred = schema.inferred | quote %}

{# Binds `node` to the entity with this id. #}
{% macro find(node, wanted) -%}
{% if not schema.mapped -%}
MATCH ({{ node }}:{{ entity }} {id: {{ wanted }}})
{%- else -%}
CALL (*) {
  {% for label in schema.labels -%}
  MATCH ({{ node }}:{{ label.label | quote }} { {{ label.key | quote }}: {{ key_in(wanted, label) }} })
  WHERE {{ id(node) }} = {{ wanted }}
  RETURN {{ node }} {{ "UNION ALL" if not loop.last }}
  {% endfor %}
}
{%- endif %}
{%- endmacro %}

{# The key that an id holds for this label, or null. #}
{% macro key_in(id, label) -%}
{% set prefix = schema.prefix(label) -%}
{{ "toIntegerOrNull" if label.integer }}(CASE WHEN {{ id }} STARTS WITH {{ prefix | literal }}
  THEN substring({{ id }}, {{ prefix | length }}) END)
{%- endmacro %}

{# Null for a node that is no entity. #}
{% macro id(node) -%}
CASE {% for label in schema.labels %}{% set key = node ~ "." ~ label.key | quote %}
  WHEN {{ node }}:{{ label.label | quote }} AND {{ key }} IS :: {{ "INTEGER" if label.integer else "STRING" }} NOT NULL
  THEN {{ schema.prefix(label) | literal ~ " + " if schema.prefix(label) or label.integer }}{{ key }}
{%- endfor %} END
{%- endmacro %}

{% macro name_property(node) -%}
CASE {% for label in schema.labels %}WHEN {{ node }}:{{ label.label | quote }} THEN {{ label.name | literal }} {% endfor %}END
{%- endmacro %}

{% macro name(node) -%}
toStringOrNull({{ node }}[{{ name_property(node) }}])
{%- endmacro %}

{% macro is_fact(edge) -%}
{% if not schema.mapped -%}
NOT {{ edge }}:{{ mention }}|{{ inferred }}
{%- elif schema.relations -%}
{{ edge }}:{{ schema.relations | map(attribute="type") | map("quote") | join("|") }}
{%- else -%}
false
{%- endif %}
{%- endmacro %}

{# Another application may use our two relationship types. Its edges lack these marks. #}
{% macro is_mention(edge) -%}
({{ edge }}:{{ mention }} AND {{ edge }}.phrase IS :: STRING NOT NULL)
{%- endmacro %}

{% macro is_inferred(edge) -%}
({{ edge }}:{{ inferred }} AND {{ edge }}.run STARTS WITH '{{ run_prefix }}')
{%- endmacro %}

{# A phrase of over four words is walked as its first two and last two. #}
{% macro short_phrase(edge) -%}
head([words IN [split({{ edge }}.phrase, ' ')] |
  CASE WHEN size(words) <= 4 THEN {{ edge }}.phrase
       ELSE words[0] + ' ' + words[1] + ' … ' + words[-2] + ' ' + words[-1] END])
{%- endmacro %}

{# Rows of (step, there): every way to leave `here`. $relations and $phrases number what may be
   walked. A step is twice that number, plus one against the arrow. Given a `variant`, only
   its outgoing and incoming types are read: Neo4j can skip a hub's other edges only if the text names them. #}
{% macro steps(here) -%}
CALL ({{ here }}) {
  {% for inverse in [0, 1] if not variant or variant[inverse] -%}
  MATCH ({{ here }}){{ "<" if inverse }}-[edge{{ ":" ~ variant[inverse] | map("quote") | join("|") if variant }}]-{{ ">" if not inverse }}(there)
  RETURN edge, there, {{ inverse }} AS inverse
  {{ "UNION ALL" if not loop.last }}
  {% endfor %}
}
WITH there, inverse + 2 * CASE WHEN {{ is_mention("edge") }}
                               THEN $phrases[{{ short_phrase("edge") }}]
                               ELSE $relations[type(edge)] END AS step
WHERE step IS NOT NULL
{%- endmacro %}

{# Matches `edge`, our proposal between two bound nodes. #}
{% macro proposal(edge, relation) -%}
(head)-[{{ edge }}:{{ inferred }}]->(tail) WHERE {{ edge }}.relation = {{ relation }} AND {{ is_inferred(edge) }}
{%- endmacro %}

{# Takes the proposal `old` out of the graph, and keeps it for `undo`. #}
{% macro retire(old, head, tail) -%}
CREATE (kept:PathkbRetired)
SET kept = {{ old }} {.*, head: {{ head }}, tail: {{ tail }}, by: $run}
DELETE {{ old }}
{%- endmacro %}

{# Makes a proposal again of the one that the node `kept` holds, unless there is a newer one. #}
{% macro restore(kept) -%}
{{ find("head", kept ~ ".head") }}
{{ find("tail", kept ~ ".tail") }}
WITH head, tail, {{ kept }}
WHERE NOT EXISTS { MATCH {{ proposal("newer", kept ~ ".relation") }} }
CREATE (head)-[back:{{ inferred }}]->(tail)
SET back = {{ kept }} {.*, head: null, tail: null, by: null, verdict: null, at: null, why: null}
{%- endmacro %}

{# Takes back the fact that accepting added. If it was loaded since, only the mark goes. #}
{% macro unaccept(relation) -%}
MATCH (head)-[fact]->(tail)
WHERE type(fact) = {{ relation }} AND fact.pathkb_accepted IS NOT NULL
WITH fact, fact.pathkb_loaded IS NULL AS ours
REMOVE fact.pathkb_accepted, fact.pathkb_run, fact.pathkb_confidence, fact.pathkb_loaded
WITH fact WHERE ours
DELETE fact
{%- endmacro %}
