// A task's graph
MATCH (t:Task), (l:Library {library: t.library})
WHERE t.stepsight_key IS NOT NULL AND toLower(t.name) = toLower($task)
  AND $library IN ["", l.name, l.library]
MATCH (t)-[:HAS_STEP]->(step:Step)
OPTIONAL MATCH (step)-[edge:NEXT|REQUIRES]->(other:Step)
RETURN step, edge, other
ORDER BY l.library, step.position
