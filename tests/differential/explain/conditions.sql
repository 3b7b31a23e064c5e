-- Projections with a WHERE, which is compared as it is written.
CREATE TABLE t (k UInt32, id UInt32, s String, x UInt8, d Date, f Float32, b Bool, e Enum8('a'=1,'b'=2), n Nullable(UInt8), c LowCardinality(String), arr Array(UInt8), m Map(String,String), tup Tuple(a UInt8), ts DateTime, dec Decimal(9,2), u UUID, al UInt8 ALIAS x,
PROJECTION p0 (SELECT * WHERE d > toDate('2025-01-05') ORDER BY id),
PROJECTION p1 (SELECT * WHERE d > '2025-01-05' ORDER BY id),
PROJECTION p2 (SELECT * WHERE x > 1 + 1 ORDER BY id),
PROJECTION p3 (SELECT * WHERE f > 10 ORDER BY id),
PROJECTION p4 (SELECT * WHERE f > 10.5 ORDER BY id),
PROJECTION p5 (SELECT * WHERE x = -1 OR x = 1 ORDER BY id),
PROJECTION p6 (SELECT * WHERE x != 1 ORDER BY id),
PROJECTION p7 (SELECT * WHERE x ORDER BY id),
PROJECTION p8 (SELECT * WHERE NOT x ORDER BY id),
PROJECTION p9 (SELECT * WHERE b ORDER BY id),
PROJECTION p10 (SELECT * WHERE b = true ORDER BY id),
PROJECTION p11 (SELECT * WHERE b = 1 ORDER BY id),
PROJECTION p12 (SELECT * WHERE e = 'a' ORDER BY id),
PROJECTION p13 (SELECT * WHERE n IS NULL ORDER BY id),
PROJECTION p14 (SELECT * WHERE n > 1 ORDER BY id),
PROJECTION p15 (SELECT * WHERE c = 'a' ORDER BY id),
PROJECTION p16 (SELECT * WHERE lower(s) = '1' ORDER BY id),
PROJECTION p17 (SELECT * WHERE length(s) = 1 ORDER BY id),
PROJECTION p18 (SELECT * WHERE s = '' ORDER BY id),
PROJECTION p19 (SELECT * WHERE x % 2 = 0 ORDER BY id),
PROJECTION p20 (SELECT * WHERE has(arr, 1) ORDER BY id),
PROJECTION p21 (SELECT * WHERE arr = [1] ORDER BY id),
PROJECTION p22 (SELECT * WHERE m['k'] = '1' ORDER BY id),
PROJECTION p23 (SELECT * WHERE x BETWEEN 1 AND 2 ORDER BY id),
PROJECTION p24 (SELECT * WHERE x > 1 AND (id > 3 AND k > 1) ORDER BY id),
PROJECTION p25 (SELECT * WHERE NOT (x > 1) ORDER BY id),
PROJECTION p26 (SELECT * WHERE NOT (x > 1 AND k > 1) ORDER BY id),
PROJECTION p27 (SELECT * WHERE toYYYYMM(d) = 202501 ORDER BY id),
PROJECTION p28 (SELECT * WHERE toDate(ts) = '2025-01-01' ORDER BY id),
PROJECTION p29 (SELECT * WHERE ts > '2025-01-01 00:00:00' ORDER BY id),
PROJECTION p30 (SELECT * WHERE ts > 1735689600 ORDER BY id),
PROJECTION p31 (SELECT * WHERE ts + INTERVAL 1 DAY > '2025-01-01 00:00:00' ORDER BY id),
PROJECTION p32 (SELECT * WHERE dec > 1.5 ORDER BY id),
PROJECTION p33 (SELECT * WHERE s LIKE '%1%' ORDER BY id),
PROJECTION p34 (SELECT * WHERE match(s, '1') ORDER BY id),
PROJECTION p35 (SELECT * WHERE startsWith(s, '1') ORDER BY id),
PROJECTION p36 (SELECT * WHERE if(x > 1, k, id) > 2 ORDER BY id),
PROJECTION p37 (SELECT * WHERE arrayExists(y -> y > 0, arr) ORDER BY id),
PROJECTION p38 (SELECT * WHERE CAST(x AS Int32) > 1 ORDER BY id),
PROJECTION p39 (SELECT * WHERE x::Int32 > 1 ORDER BY id),
PROJECTION p40 (SELECT * WHERE (x, k) = (1, 1) ORDER BY id),
PROJECTION p41 (SELECT * WHERE x + 0 > 1 ORDER BY id),
PROJECTION p42 (SELECT * WHERE x > 1 OR k > 1 ORDER BY id),
PROJECTION p43 (SELECT * WHERE 1 < x ORDER BY id),
PROJECTION p44 (SELECT * WHERE u = '00000000-0000-0000-0000-000000000000' ORDER BY id),
PROJECTION p45 (SELECT * WHERE LOWER(s) != '2' ORDER BY id),
PROJECTION p46 (SELECT * WHERE x > 0 AND x > 1 ORDER BY id),
PROJECTION p47 (SELECT * WHERE has([1, 2], x) ORDER BY id),
PROJECTION p48 (SELECT * WHERE x >= 0 AND k > 1 ORDER BY id),
PROJECTION p49 (SELECT * WHERE ifNull(n, 0) > 1 ORDER BY id),
PROJECTION p50 (SELECT * WHERE c != '' ORDER BY id),
PROJECTION p51 (SELECT * WHERE x > 1.5 ORDER BY id),
PROJECTION p52 (SELECT * WHERE 1 ORDER BY id)) ENGINE=MergeTree ORDER BY tuple() SETTINGS index_granularity=16, max_projections=100;
INSERT INTO t (k,id,s,x,d,f,b,e,n,c,arr,m,tup,ts,dec) SELECT number % 10, number, if(number%9=0,'',toString(number % 7)), number % 5, toDate('2025-01-01') + number % 20, number % 30, number % 2, 1 + number % 2, if(number % 3 = 0, NULL, number % 4), ['a','b'][1+number%2], [number%2], map('k', toString(number%2)), tuple(number%2), toDateTime('2025-01-01 00:00:00') + number, number % 4 FROM numbers(1000);
ALTER TABLE t ADD PROJECTION z0 (SELECT k, count() AS c2 WHERE x = 3 GROUP BY k);
ALTER TABLE t MATERIALIZE PROJECTION z0 SETTINGS mutations_sync=2;
ALTER TABLE t ADD PROJECTION z1 (SELECT k AS kk, count() WHERE x = 4 GROUP BY kk);
ALTER TABLE t MATERIALIZE PROJECTION z1 SETTINGS mutations_sync=2;
ALTER TABLE t ADD PROJECTION z2 (WITH 1 AS one SELECT k, count() WHERE x = 0 GROUP BY k);
ALTER TABLE t MATERIALIZE PROJECTION z2 SETTINGS mutations_sync=2;
ALTER TABLE t ADD PROJECTION z3 (SELECT k, count() WHERE x = 2 GROUP BY k);
ALTER TABLE t MATERIALIZE PROJECTION z3 SETTINGS mutations_sync=2;
ALTER TABLE t ADD PROJECTION z4 (WITH 1 AS one SELECT id, k WHERE k = 7 ORDER BY id);
ALTER TABLE t MATERIALIZE PROJECTION z4 SETTINGS mutations_sync=2;
SELECT id FROM t WHERE (d > toDate('2025-01-05')) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p0';
SELECT id FROM t WHERE (d > '2025-01-05') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p1';
SELECT id FROM t WHERE (x > 1 + 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p2';
SELECT id FROM t WHERE (f > 10) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p3';
SELECT id FROM t WHERE (f > 10.5) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p4';
SELECT id FROM t WHERE (x = -1 OR x = 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p5';
SELECT id FROM t WHERE (x != 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p6';
SELECT id FROM t WHERE (x) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p7';
SELECT id FROM t WHERE (NOT x) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p8';
SELECT id FROM t WHERE (b) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p9';
SELECT id FROM t WHERE (b = true) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p10';
SELECT id FROM t WHERE (b = 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p11';
SELECT id FROM t WHERE (e = 'a') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p12';
SELECT id FROM t WHERE (n IS NULL) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p13';
SELECT id FROM t WHERE (n > 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p14';
SELECT id FROM t WHERE (c = 'a') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p15';
SELECT id FROM t WHERE (lower(s) = '1') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p16';
SELECT id FROM t WHERE (length(s) = 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p17';
SELECT id FROM t WHERE (s = '') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p18';
SELECT id FROM t WHERE (x % 2 = 0) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p19';
SELECT id FROM t WHERE (has(arr, 1)) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p20';
SELECT id FROM t WHERE (arr = [1]) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p21';
SELECT id FROM t WHERE (m['k'] = '1') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p22';
SELECT id FROM t WHERE (x BETWEEN 1 AND 2) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p23';
SELECT id FROM t WHERE (x > 1 AND (id > 3 AND k > 1)) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p24';
SELECT id FROM t WHERE (NOT (x > 1)) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p25';
SELECT id FROM t WHERE (NOT (x > 1 AND k > 1)) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p26';
SELECT id FROM t WHERE (toYYYYMM(d) = 202501) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p27';
SELECT id FROM t WHERE (toDate(ts) = '2025-01-01') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p28';
SELECT id FROM t WHERE (ts > '2025-01-01 00:00:00') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p29';
SELECT id FROM t WHERE (ts > 1735689600) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p30';
SELECT id FROM t WHERE (ts + INTERVAL 1 DAY > '2025-01-01 00:00:00') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p31';
SELECT id FROM t WHERE (dec > 1.5) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p32';
SELECT id FROM t WHERE (s LIKE '%1%') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p33';
SELECT id FROM t WHERE (match(s, '1')) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p34';
SELECT id FROM t WHERE (startsWith(s, '1')) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p35';
SELECT id FROM t WHERE (if(x > 1, k, id) > 2) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p36';
SELECT id FROM t WHERE (arrayExists(y -> y > 0, arr)) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p37';
SELECT id FROM t WHERE (CAST(x AS Int32) > 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p38';
SELECT id FROM t WHERE (x::Int32 > 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p39';
SELECT id FROM t WHERE ((x, k) = (1, 1)) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p40';
SELECT id FROM t WHERE (al > 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p41';
SELECT id FROM t WHERE (x > 1 OR k > 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p42';
SELECT id FROM t WHERE (1 < x) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p43';
SELECT id FROM t WHERE (u = '00000000-0000-0000-0000-000000000000') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p44';
SELECT id FROM t WHERE (LOWER(s) != '2') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p45';
SELECT id FROM t WHERE (x > 0 AND x > 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p46';
SELECT id FROM t WHERE (has([1, 2], x)) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p47';
SELECT id FROM t WHERE (x >= 0 AND k > 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p48';
SELECT id FROM t WHERE (ifNull(n, 0) > 1) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p49';
SELECT id FROM t WHERE (c != '') AND id < 50 SETTINGS preferred_optimize_projection_name = 'p50';
SELECT id FROM t WHERE (x > 1.5) AND id < 50 SETTINGS preferred_optimize_projection_name = 'p51';
SELECT id FROM t WHERE (f > 10.0) AND id < 50;
SELECT id FROM t WHERE (x > 2) AND id < 50;
SELECT id FROM t WHERE (ts > toDateTime('2025-01-01 00:00:00')) AND id < 50;
SELECT id FROM t WHERE (d > toDate('2025-01-05')) AND id < 50;
SELECT id FROM t WHERE (b = 1) AND id < 50;
SELECT id FROM t WHERE (e = 1) AND id < 50;
SELECT id FROM t WHERE (x != 1.0) AND id < 50;
SELECT id FROM t WHERE (f > toFloat32(10)) AND id < 50;
SELECT id FROM t WHERE (x != toUInt64(1)) AND id < 50;
SELECT id FROM t WHERE (c = toLowCardinality('a')) AND id < 50;
SELECT k, count() FROM t WHERE x = 3 GROUP BY k;
SELECT k, count() FROM t WHERE x = 4 GROUP BY k;
SELECT k, count() FROM t WHERE x = 0 GROUP BY k;
SELECT k, count() FROM t WHERE x = 2 GROUP BY k;
SELECT id FROM t WHERE k = 7 AND id < 50;
