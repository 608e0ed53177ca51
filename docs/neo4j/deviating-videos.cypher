// Videos that deviate
MATCH (t:Task)
WHERE t.stepsight_key IS NOT NULL AND toLower(t.name) = toLower($task)
WITH t MATCH (l:Library {library: t.library}) WHERE $library IN ["", l.name, l.library]
// What each step needs, at any remove, through rules that are not tentative.
MATCH (t)-[:HAS_STEP]->(s:Step)
WITH l, t, s ORDER BY s.position
WITH l, t, collect({
  step: s,
  needs: COLLECT { MATCH (s)-[:REQUIRES* {tentative: false}]->(n:Step) RETURN DISTINCT n }
}) AS rules
MATCH (t)<-[:DEMONSTRATES]-(v:Video)-[:HAS_SEGMENT]->(g:Segment)-[:SHOWS]->(s:Step)
WITH l, t, rules, v, s, min(g.position) AS first ORDER BY first
WITH l, t, rules, v, collect(s) AS done
WITH l, v,
  [r IN rules WHERE NOT r.step.is_optional AND NOT r.step IN done | r.step.name] AS skipped,
  reduce(found = [], i IN range(0, size(done) - 1) | found + [
    later IN done[i + 1..] WHERE any(r IN rules WHERE r.step = done[i] AND later IN r.needs)
    | done[i].name + " before " + later.name
  ]) AS out_of_order
WHERE size(skipped) + size(out_of_order) > 0
RETURN l.name AS library, v.name AS video, skipped, out_of_order
ORDER BY size(skipped) + size(out_of_order) DESC, library, video
