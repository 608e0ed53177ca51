// Instructions that no video shows
MATCH (t:Task)
WHERE t.stepsight_key IS NOT NULL AND toLower(t.name) = toLower($task)
WITH t MATCH (l:Library {library: t.library}) WHERE $library IN ["", l.name, l.library]
MATCH (t)-[:HAS_STEP]->(s:Step)<-[:DESCRIBES]-(i:Instruction)<-[:HAS_INSTRUCTION]-(d:Document)
WHERE NOT EXISTS { (s)<-[:SHOWS]-(:Segment) }
RETURN l.name AS library, d.name AS document, i.position + 1 AS number, i.text AS instruction
ORDER BY library, document, number
