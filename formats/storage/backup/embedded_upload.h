#pragma once

#include "formats/storage/storage.h"

namespace parts {

class UnpackedBytes;

/// clickhouse-backup uploads an "embedded" backup, which is one that BACKUP wrote, in its own layout: what was in
/// `data/<database>/<table>/` goes to `shadow/<database>/<table>/`, into archives or a directory for each disk.
/// Gives a container in which those files open under their old names, or else `container` itself.
Storage with_uploaded_files(const std::string& root, const Storage& container, std::shared_ptr<UnpackedBytes> unpacked);

} // namespace parts
