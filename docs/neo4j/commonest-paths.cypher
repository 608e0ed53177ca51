// Commonest paths
MATCH (t:Task)
WHERE t.stepsight_key IS NOT NULL AND toLower(t.name) = toLower($task)
WITH t MATCH (l:Library {library: t.library}) WHERE $library IN ["", l.name, l.library]
MATCH (t)<-[:DEMONSTRATES]-(v:Video)-[:HAS_SEGMENT]->(g:Segment)-[:SHOWS]->(s:Step)
WITH l, v, s ORDER BY v.name, g.position
WITH l, v, collect(s.name) AS steps
// A step that is done twice in a row counts once.
WITH l, v, [i IN range(0, size(steps) - 1) WHERE i = 0 OR steps[i] <> steps[i - 1] | steps[i]] AS path
ORDER BY v.name
WITH l, path, count(v) AS videos, collect(v.name)[..3] AS examples
RETURN l.name AS library, videos, path, examples
ORDER BY videos DESC, library, path
LIMIT 25
