#pragma once

#include "formats/storage/object/bucket.h"

// An object storage disk with local metadata: each file of its tree is a text that lists the blobs with the bytes.

namespace parts {

struct ObjectStub {
    struct Blob {
        uint64_t size = 0;
        std::string key;
    };

    std::vector<Blob> blobs;
    std::string inline_bytes; ///< The content, where there are no blobs.
    uint64_t size = 0;

    /// Reads versions 1 to 5 and refuses later ones. Errors name no file.
    static ObjectStub parse(std::string_view text);
};

/// Whether a file with this beginning is a stub.
bool looks_like_stub(std::string_view text);
/// The files that the stubs below `root` stand for, under the stubs' own paths.
std::shared_ptr<const ObjectFiles> open_stubs(Storage stubs, std::string root, Bucket bucket);

} // namespace parts
