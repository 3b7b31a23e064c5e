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

For a Replicated table, or while the server runs, merge a FREEZE copy with
*--output* and follow the ATTACH steps that the command prints.

# BROKEN PARTS

To have something to mend, damage a part of the sample:

```
printf 'oops' | dd of=data/shop/visits/all_1_1_0/data.bin \\
    bs=1 seek=5000 conv=notrunc status=none
```

One pass over the data root lists every fault with its remedy, and exits 1:

```
parts check . || echo "exit status $?"
```

Where no replica or backup has the part, keep the granules that still read
whole. *salvage* lists the rows that it lost, and exits 1 if there are any. Then
put its result in the broken part's place:

```
parts salvage data/shop/visits/all_1_1_0 --output saved || [ $? = 1 ]
mkdir broken
mv data/shop/visits/all_1_1_0 broken/
mv saved/* data/shop/visits/
parts check data/shop/visits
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

# SEE ALSO

*parts*(1)
