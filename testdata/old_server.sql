-- ClickHouse 18.16, as Debian 12 packages it, wrote old_server/ from these statements.
-- Parts of a table in this syntax are named by their dates, and have no count.txt.
CREATE TABLE visits (day Date, id UInt32, page String) ENGINE = MergeTree(day, id, 8);
INSERT INTO visits SELECT toDate('2018-01-01') + number, number * 2, concat('/', toString(number)) FROM numbers(20);
INSERT INTO visits SELECT toDate('2018-01-21') + number, number * 2 + 1, 'late' FROM numbers(10);
