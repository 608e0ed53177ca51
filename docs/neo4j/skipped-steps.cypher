// Steps most often skipped
MATCH (t:Task)
WHERE t.stepsight_key IS NOT NULL AND toLower(t.name) = toLower($task)
WITH t MATCH (l:Library {library: t.library}) WHERE $library IN ["", l.name, l.library]
MATCH (t)-[:HAS_STEP]->(s:Step)
WHERE s.videos < t.videos
RETURN l.name AS library, s.name AS step, t.videos - s.videos AS skipped, t.videos AS videos,
  round(100.0 * (t.videos - s.videos) / t.videos) AS percent, s.is_optional AS optional,
  EXISTS { (s)<-[:DESCRIBES]-(:Instruction) } AS written
ORDER BY percent DESC, library, s.position
