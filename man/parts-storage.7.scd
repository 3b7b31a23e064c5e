parts-storage(7)

# NAME

parts-storage - disks, buckets and backups that parts opens

# DESCRIPTION

Every command reads a table wherever it is kept. What is out of reach is named,
and is never damage. *parts* has no network code: a bucket is reached through a
mount or a synced copy.

# CONFIGURATION

The server's configuration is _preprocessed_configs/config.xml_ in the data
root, or the file of *--config*, with the _config.d/_ and _conf.d/_ beside it
merged in. It supplies the time zone, the defaults in *merge_tree* and
*replicated_merge_tree*, the *compression* rules, the disks and their keys.
Standard error says which of these were used. No key or credential is printed.

YAML, and values that come *from_env*, *from_zk* or from *include_from*, are
refused: give the preprocessed file. Only a disk's key is taken from the
environment. If the file in the data root cannot be used, commands say so and go
on without it, but not *--in-place*. The *compatibility* setting of a profile is
not followed.

# SEVERAL DISKS

A table is its parts, mutations and patch parts on all disks of its
*storage_policy*, or on its *disk*, which may be a *disk(...)* in the definition.

The default disk is the data root that was given, and any path below the
server's own root moves with it. *--disk* _NAME_=_PATH_ places the other disks.
A link in _data/_ may dangle.

[[ *Situation*
:[ *Outcome*
|  No configuration names the policy's disks
:  Commands say what they could not see. *--in-place* is refused.
|  A disk lacks the table's directory
:  It is out of reach. *inspect* and *check* go on; other commands stop, unless
   parts are named one by one.
|  A part lies on two disks
:  *check* reports it, as damage if the two differ.
|  The data root is a copy, and its original is on this machine
:  Disks that were not placed are the original's. *--in-place* is refused.

*--in-place* writes to the last disk of the policy that holds a source, is
local, and has room beyond its *keep_free_space_bytes*.

A dropped table is read with its definition in _metadata_dropped/_.

# FREEZE COPIES

_shadow/NAME_ stands for that directory on all disks. FREEZE leaves out
mutations and patch parts, so they are taken from the live table: those that are
older than the copy by block number or file time, and every later RENAME or
DROP COLUMN, since the definition is today's. Without the live table they are
unknown, as are the mutations of a Replicated table, which Keeper holds.

# OBJECT STORAGE

For an object storage disk, *--disk* names the bucket: its top, or any directory
down to the disk's own prefix. With a disk named _cold_ whose endpoint ends in
_/tables/cold/_, and an rclone remote named _s3_:

```
rclone sync s3:tables/cold bucket
parts check /var/lib/clickhouse --disk cold=bucket
parts merge /var/lib/clickhouse/data/shop/events --disk cold=bucket \\
    --output merged
```

Stop the server's merges and inserts first, or the copy lacks the newest parts
and *check* reports them. A read-only mount of the bucket serves in the copy's
place; only the copy is tested.

[[ *metadata_type*
:[ *Layout*
|  *local*
:  Each file in _disks/NAME/_ is a stub that lists blobs. Versions 1 to 5 are
   read. *--disk* _NAME_*.metadata*=_PATH_ places the stubs.
|  *plain*
:  An object's key is the file's path.
|  *plain_rewritable*
:  Directories have random names, and _\_\_meta/_ has their paths.

*cache* disks are seen through. *web* disks and metadata in Keeper are refused.

*check* names missing and short blobs. A bucket with none of the disk's blobs is
out of reach. Given a data root, *check* also counts the blobs that nothing on
the disk refers to; another replica or a backup may still use them.
*--in-place* is refused where no source lies on a local disk.

# ENCRYPTED DISKS

AES-128, AES-192 and AES-256 in counter mode are read, under headers of version
1 and 2, also over object storage. A backup of such a disk stays encrypted and
needs *--config*. *--output* is written in the clear, with a notice, and
*--in-place* is refused. Encrypting codecs are not read.

# INSTALLING ON SUCH DISKS

The _detached/_ of an encrypted or object storage disk does not hold plain
files, so a result must not be moved there. Use the _detached/_ on a local disk
of the table's policy: ATTACH looks on all of them. A table with no local disk
needs ClickHouse's *clickhouse-disks* to copy the part, which is not tested.

# BACKUPS

A _PATH_ may be a BACKUP directory, a zip file, or a tar file that is plain or
compressed with gzip, bzip2, xz, lzma, zstd or lz4. It may go on below the
archive, as in _b.tar.zst/data/shop/events_. An archive of a table's directory
or of a data root works too. A zip file with a password is refused.

A plain tar is read where it lies. Any other archive is gone through once for
its names and the small files that describe parts, which is all that *inspect*
needs, and once more for the tables, partitions or parts that were named. Those are unpacked
into a nameless file in *TMPDIR*, which needs room for them. Members whose names
lead outside the archive are ignored, and one that outgrows its declared size is
damage.

The base of an incremental backup is looked for at each *--base-backup*, beside
the backup, and at its recorded path, and must have the recorded UUID. A chain
has at most 1,000 backups.

*check* verifies the size and checksum of every entry in the backup's list,
those of other engines' tables too, so that exit status 0 means that RESTORE
finds every file whole. BACKUP hashes a file from object storage by its keys
where *checksums.txt* does not list it; only its size is then compared. A backup
leaves out patch parts, which commands say where the table can have them.

A directory of Altinity's *clickhouse-backup* is read by its lists: local or as
uploaded, with archives by part or by size, and with *required* parts in other
backups. *--disk* places the share of another disk. Brotli and snappy archives
are refused. These layouts follow that tool's source, and are not tested against
the tool.

# SEE ALSO

*parts*(1), *parts-check*(1), *parts-merge*(1)
