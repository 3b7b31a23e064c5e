parts-install(7)

# NAME

parts-install - how the parts that parts writes get into a table

# DESCRIPTION

*merge*, *materialize*, *salvage* and *rewrite* change no table. They write new
parts, and end their output with the steps that install them.

# IN PLACE

*--in-place* adds the parts to the table's own directory, under names that cover
their sources. Start the server, and it retires the sources. Run as root, it
gives the files to the directory's owner.

It is refused while a server runs there, for a Replicated table, for a copy made
by FREEZE or BACKUP, on encrypted and object-storage disks, and while a disk of
the table is out of reach.

# ON A RUNNING SERVER

With *--output* _DIR_, move the parts into the table's _detached/_ and run the
printed SQL statements in order, stopping at the first error. They are also the
JSON's *install*.

*--install-script* _FILE_
	Write the statements to _FILE_, for *clickhouse-client --queries-file*. An
	existing file is replaced only if it is such a script.

Whatever has happened to the table since it was read, the script either installs
the parts or stops having changed no row. It stops merges, tests the table, and
then attaches each part and detaches its sources in one statement. It drops
nothing: the sources wait in _detached/_ until you remove them. Last, it builds
any index or statistics that the parts lack.

It stops if:

- a new part is not whole in _detached/_;
- a source is no longer active, by its name and the hash of its files;
- a mutation is pending that the new parts do not hold. An attached part would escape it;
- a patch part is pending on a source. A server does not detach such a part;
- the engine folds rows, and the partition has a newer part. Attached rows count as the newest.

Inserts and queries may go on while it runs. Start no UPDATE, DELETE or ALTER: one
that comes between the tests and the swap is not seen.

The error says how to go on. Merges stay stopped until the script ends or you run
*SYSTEM START MERGES*. If a statement fails after the tests, such as an ATTACH
that the server rejects, the parts before it are installed and the others are
not; delete the tests and the finished statements to resume. A part with over
1,000 sources takes several statements, between which some rows count twice.

*--install-as* auto|replacement|addition
	A *replacement* takes the place of its sources. An *addition* brings rows that
	the table lacks, and stops if an active part may hold them. *auto* adds parts
	made from a backup, from _detached/_, from a part that a server will not load,
	or by *rewrite*. The addition of a backup asks for empty partitions.

The script needs a server whose system.detached_parts has bytes_on_disk. On an
older one, delete that statement.

## Replicated tables

*--cluster* _NAME_
	The cluster on which merges are stopped. The default is the macro {cluster}.

The script also requires every replica to be up and this one's queue to be
empty, and waits for all replicas at each step. *This is untested:* the engine
that the tests use cannot write a Replicated table.

# ASSUMPTIONS

A definition and a time zone are claims about the sources, and are held against
them before anything is written.

- Where a key or a skip index depends on the server's time zone, a sample of the sources' own index entries must agree with it. Where this machine's zone is all there is to go by, a notice names it and what depends on it.
- Under a definition from *--schema*, a source of a folding engine that repeats a key shows that the key is too short. *merge* refuses unless given *--trust-key*.
- A ttl.txt that follows another rule than the definition's gets a warning.
- A MergeTree setting that *parts* does not know is refused, unless named by *--ignore-setting* _NAME_.

# WHAT A RUN LEAVES

Parts are written under _tmp_parts\_\*_ and get their names when all are whole and
synced. A failed run removes that directory, as does one stopped by SIGINT or
SIGTERM. After SIGKILL the next run on the same host removes it. No other
directory is ever removed, so hosts may share an output directory. An existing
part is never replaced: if it has the same bytes the run succeeds, and otherwise
it exits 3.

A run starts only if the file system has room for the sources' size and a tenth.
*--no-space-check* skips that test. The scratch files of a merge in levels or of
a rebuilt projection can take as much again.

# SEE ALSO

*parts*(1), *parts-merge*(1), *parts-recipes*(7)
