#pragma once

#include "formats/storage/object/bucket.h"

// The object storage disks that keep nothing locally. Their paths start with the bucket's directory.

namespace parts {

/// `plain`: an object's key is the file's path.
std::shared_ptr<const ObjectFiles> open_plain(Bucket bucket);

/// `plain_rewritable`: each directory has a random name, and `__meta/<that name>/prefix.path` holds its path.
/// Reads all of those at once.
std::shared_ptr<const ObjectFiles> open_rewritable(Bucket bucket);
bool is_rewritable_disk(const std::string& directory);

} // namespace parts
