// A task's graph
MATCH (t:Task)
WHERE t.stepsight_key IS NOT NULL AND toLower(t.name) = toLower($task)
WITH t MATCH (l:Library {library: t.library}) WHERE $library IN ["", l.name, l.library]
MATCH (t)-[:HAS_STEP]->(step:Step)
OPTIONAL MATCH (step)-[edge:NEXT|REQUIRES]->(other:Step)
RETURN step, edge, other
ORDER BY l.library, step.position
