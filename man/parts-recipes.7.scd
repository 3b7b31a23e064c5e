parts-recipes(7)

# NAME

parts-recipes - common jobs with parts

# DESCRIPTION

Each recipe runs as written from a copy of the sample data root,
_testdata/server_ (installed under _share/parts_). On a server, start from its
data root, usually _/var/lib/clickhouse_.

# TOO MANY PARTS

Find the crowded partitions, and see what a merge would do:

```
parts inspect data/shop/events --format json |
    jq -r '.tables[0].parts[] | select(.active) | .partition_id' | uniq -c
parts merge data/shop/events --dry-run
```

Stop the server, and merge in place as the user that owns the data. Each result
covers its sources, and the server removes those when it starts.

```
parts merge data/shop/events --in-place
parts check data/shop/events
```

For a Replicated table, or while the server runs, use *--output* and
*--install-script* instead; *parts-install*(7) has the steps and their limits.

# ANOTHER KEY

Write the new table's definition, and rewrite the rows under it:

```
cat > by_city.sql <<'END'
CREATE TABLE shop.visits_by_city (user_id UInt64, city LowCardinality(String), ms UInt32)
ENGINE = MergeTree PARTITION BY city ORDER BY ms
END
parts rewrite data/shop/visits --to by_city.sql --output rewritten \\
    --install-script install.sql
parts check rewritten/* --schema by_city.sql
```

Then create that table, and install the parts as the command says. Rows that
reach the old table meanwhile are not among them.

# IS THE BACKUP WHOLE

Compare the table with a copy. How either has merged does not matter:

```
mkdir backup
cp -RL data metadata backup/
parts merge data/shop/events --in-place
parts diff data/shop/events backup/data/shop/events
```

When the copy loses a part, *diff* exits 1 and names the partition. *cat* then
gives the rows that are missing:

```
rm -r backup/data/shop/events/202601_5_5_0
parts diff data/shop/events backup/data/shop/events || [ $? = 1 ]
rows() { parts cat "$1" --partition 202601 | sort; }
comm -23 <(rows data/shop/events) <(rows backup/data/shop/events) > missing.tsv
```

# ROWS THAT WERE DELETED

A lightweight DELETE only marks its rows. Until a merge, they can be read:

```
parts cat data/shop/orders --setting apply_deleted_mask=0 --where 'NOT _row_exists'
```

# BROKEN PARTS

To have something to mend, damage a part of the sample:

```
printf 'oops' | dd of=data/shop/visits/all_1_1_0/data.bin \\
    bs=1 seek=5000 conv=notrunc status=none
```

With the server stopped, one pass over the data root lists every fault, exits 1,
and writes the remedies as a script:

```
parts check . --repair-script repair.sh || echo "exit status $?"
```

The script keeps the granules that still read whole, and moves the broken part
to _detached/_. The other rows of that part are then missing from the table, so
prefer a replica or a backup where there is one.

```
sh repair.sh
parts check .
```

# A PROJECTION THAT IS NOT USED

Ask for the reason. Here one part is older than the projection, so its marks
count against it:

```
query="SELECT avg(ms) FROM visits WHERE city = 'Oslo'"
parts explain-projection data/shop/visits --query "$query"
```

With the server stopped, build the projection where it is missing:

```
parts materialize data/shop/visits --projection by_city --in-place
parts explain-projection data/shop/visits --query "$query" --expect by_city
```

Try another one before paying for it:

```
parts explain-projection data/shop/visits \\
    --query 'SELECT * FROM visits WHERE ms = 7' \\
    --what-if 'PROJECTION by_ms (SELECT * ORDER BY ms)' --expect by_ms
```

# A GATE IN CI

Fail when a query stops using its projection, when a part lacks one, or when a
query reads more than a quarter of the table's marks:

```
cat > queries.sql <<'END'
-- expect: by_city
SELECT avg(ms) FROM events WHERE city = 'Oslo';
-- expect: daily
SELECT city, count() FROM events GROUP BY city;
END
parts explain-projection data/shop/events --query-file queries.sql
parts inspect data/shop/events --require-projection by_city
parts explain-projection data/shop/events --format json \\
    --query "SELECT * FROM events WHERE city = 'Oslo'" |
    jq -e '.marks * 4 <= .base_marks'
```

With no data at hand, the migrations alone will do:

```
cat > migrations.sql <<'END'
CREATE TABLE trips (id UInt64, city String, ms UInt32) ENGINE = MergeTree ORDER BY id;
ALTER TABLE trips ADD PROJECTION by_city (SELECT * ORDER BY city);
END
parts explain-projection --schema migrations.sql --strict --expect by_city \\
    --query "SELECT avg(ms) FROM trips WHERE city = 'Oslo'"
```

# SEE ALSO

*parts*(1), *parts-install*(7)
