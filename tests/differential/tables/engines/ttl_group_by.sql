-- Expired rows roll up in runs that span windows, beside a WHERE rule and a column with a default.
CREATE TABLE t (k UInt8, sub UInt32, day Date, v UInt64, top UInt32, note String DEFAULT toString(k) TTL day + INTERVAL 2 YEAR)
ENGINE = MergeTree ORDER BY (k, sub)
TTL day + INTERVAL 1 YEAR GROUP BY k SET v = sum(v), top = max(top), day + INTERVAL 1 MONTH DELETE WHERE v % 7 = 0;
SYSTEM STOP TTL MERGES t;
INSERT INTO t SELECT number % 2, intHash32(number) % 100000 AS sub, if(sub % 45000 < 50, '2100-05-05', '2001-05-05'), number, intHash32(number + 1), 'note' FROM numbers(0,70000);
INSERT INTO t SELECT number % 2, intHash32(number) % 100000 AS sub, if(sub % 45000 < 50, '2100-05-05', '2001-05-05'), number, intHash32(number + 1), 'note' FROM numbers(70000,50000);
INSERT INTO t SELECT number % 2, intHash32(number) % 100000 AS sub, if(sub % 45000 < 50, '2100-05-05', '2001-05-05'), number, intHash32(number + 1), 'note' FROM numbers(120000,300);
