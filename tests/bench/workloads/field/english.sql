-- Real English text: the paragraphs of the dictionary in Debian's package dict-gcide, in 8 interleaved parts.
CREATE TABLE t
(
    id UInt64,
    paragraph String
)
ENGINE = MergeTree ORDER BY id;
CREATE TABLE paragraphs ENGINE = Memory AS
SELECT rowNumberInAllBlocks() AS place, paragraph FROM (SELECT trimBoth(replaceRegexpAll(arrayJoin(splitByString('\n\n', text)), '\\s+', ' ')) AS paragraph
FROM file('/usr/share/dictd/gcide.dict.dz', RawBLOB, 'text String', 'gzip'));
SET max_block_size = 1000000, min_insert_block_size_rows = 1000000, min_insert_block_size_bytes = 0, max_insert_threads = 1, max_threads = 1;
INSERT INTO t SELECT cityHash64(place, 1), paragraph FROM paragraphs;
INSERT INTO t SELECT cityHash64(place, 2), paragraph FROM paragraphs;
INSERT INTO t SELECT cityHash64(place, 3), paragraph FROM paragraphs;
INSERT INTO t SELECT cityHash64(place, 4), paragraph FROM paragraphs;
INSERT INTO t SELECT cityHash64(place, 5), paragraph FROM paragraphs;
INSERT INTO t SELECT cityHash64(place, 6), paragraph FROM paragraphs;
INSERT INTO t SELECT cityHash64(place, 7), paragraph FROM paragraphs;
INSERT INTO t SELECT cityHash64(place, 8), paragraph FROM paragraphs;
