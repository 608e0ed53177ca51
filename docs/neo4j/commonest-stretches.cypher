// Commonest stretches of three steps
MATCH (t:Task)
WHERE t.stepsight_key IS NOT NULL AND toLower(t.name) = toLower($task)
WITH t MATCH (l:Library {library: t.library}) WHERE $library IN ["", l.name, l.library]
MATCH (t)<-[:DEMONSTRATES]-(v:Video)-[:HAS_SEGMENT]->(g:Segment)-[:SHOWS]->(s:Step)
WITH l, v, s ORDER BY g.position
WITH l, v, collect(s.name) AS steps
WITH l, v, [i IN range(0, size(steps) - 1) WHERE i = 0 OR steps[i] <> steps[i - 1] | steps[i]] AS path
UNWIND range(0, size(path) - 3) AS first
WITH l, path[first..first + 3] AS stretch, count(DISTINCT v) AS videos
RETURN l.name AS library, videos, stretch
ORDER BY videos DESC, library, stretch
LIMIT 25
