{# The graph's shape. The queries beside this file use these as graph.NAME(...). #}

{% set entity = schema.label | quote %}
{% set key = schema.key | quote %}
{% set name = schema.name | quote %}
{% set mention = schema.mention | quote %}
{% set inferred = schema.inferred | quote %}

{% macro node(variable, id) -%}
({{ variable }}:{{ entity }} { {{ key }}: {{ id }} })
{%- endmacro %}

{% macro id(node) -%}
{{ node }}.{{ key }}
{%- endmacro %}

{% macro is_fact(edge) -%}
NOT {{ edge }}:{{ mention }}|{{ inferred }}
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
   walked. A step is twice that number, plus one against the arrow. Given `types`, only
   those are read: Neo4j can skip a hub's other edges only if the text names them. #}
{% macro steps(here) -%}
CALL ({{ here }}) {
  {% for inverse in [0, 1] if not types or types[inverse] -%}
  MATCH ({{ here }}){{ "<" if inverse }}-[edge{{ ":" ~ types[inverse] | map("quote") | join("|") if types }}]-{{ ">" if not inverse }}(there)
  RETURN edge, there, {{ inverse }} AS inverse
  {{ "UNION ALL" if not loop.last }}
  {% endfor %}
}
WITH there, inverse + 2 * CASE WHEN {{ is_mention("edge") }}
                               THEN $phrases[{{ short_phrase("edge") }}]
                               ELSE $relations[type(edge)] END AS step
WHERE step IS NOT NULL AND there:{{ entity }}
{%- endmacro %}
