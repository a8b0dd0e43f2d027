ALTER TABLE resources
    -- The data set that this one revises or extends; once that is deleted, the one before it.
    ADD supersedes text REFERENCES resources ON DELETE SET NULL,
    ADD revision integer NOT NULL DEFAULT 1,
    -- The name and the tags, folded for searching. The service fills them in: how SQL folds case depends on
    -- the database's locale.
    ADD keywords bytea;
CREATE INDEX ON resources (supersedes);

UPDATE resources r SET supersedes = earlier.id FROM resources earlier
WHERE r.kind = 'dataset' AND earlier.id = substring(r.document FROM '"extends":"(\w+)"');
UPDATE resources SET revision = 2
WHERE kind = 'dataset' AND supersedes IS NULL AND document ~ '"extends":"ds_';
WITH RECURSIVE line AS (
    SELECT id, revision FROM resources WHERE supersedes IS NULL
    UNION ALL SELECT r.id, line.revision + 1 FROM resources r JOIN line ON r.supersedes = line.id)
UPDATE resources r SET revision = line.revision FROM line WHERE r.id = line.id AND r.supersedes IS NOT NULL;

CREATE TRIGGER renamed AFTER UPDATE OF keywords ON resources FOR EACH ROW EXECUTE FUNCTION announce('renamed');

-- The seconds that a task took, once it is done.
ALTER TABLE tasks ADD spent float8 NOT NULL DEFAULT 0;
