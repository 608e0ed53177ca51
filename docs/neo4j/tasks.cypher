// Libraries and their tasks
MATCH (t:Task)
WHERE t.stepsight_key IS NOT NULL
WITH t MATCH (l:Library {library: t.library})
RETURN l.name AS library, l.library AS library_id, t.name AS task, t.videos AS videos,
  COUNT { (t)-[:HAS_STEP]->(:Step) } AS steps
ORDER BY library, library_id, task
