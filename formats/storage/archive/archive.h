#pragma once

#include "formats/storage/storage.h"

namespace parts {

class UnpackedBytes;

/// Whether a local file starts like a zip, a tar or a compressed stream.
bool looks_like_archive(const std::string& path);

/// Refuses a file that `open_archive` cannot read for its place or, going by its name, its compression.
void require_readable_archive(const std::string& path, const Storage& container);

/// The members of a local zip or tar file, under paths that go on from its own. Members whose names lead outside it
/// are left out, and a symbolic link is an empty directory.
///
/// A plain tar is read where it lies. Of any other, this call keeps the small files that describe parts, and the first
/// read of a further file begins a second pass, which keeps those that `expect_reading` has named.
Storage open_archive(const std::string& path, std::shared_ptr<UnpackedBytes> unpacked);

} // namespace parts
