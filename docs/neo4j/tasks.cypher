// Libraries and their tasks
MATCH (t:Task), (l:Library {library: t.library})
WHERE t.stepsight_key IS NOT NULL
RETURN l.name AS library, l.library AS library_id, t.name AS task, t.videos AS videos,
  COUNT { (t)-[:HAS_STEP]->(:Step) } AS steps
ORDER BY library, library_id, task
