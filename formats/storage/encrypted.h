#pragma once

#include "formats/storage/storage.h"

// The files of an encrypted disk: a header of 64 bytes, then AES in counter mode. An empty file has no header.

namespace parts {

struct EncryptionKey {
    std::string bytes;
    uint64_t id = 0; ///< Headers of version 1 name their key by it.
};
using EncryptionKeys = std::vector<EncryptionKey>;

/// Whether a file with this beginning is encrypted.
bool has_encryption_header(std::string_view bytes);
uint64_t decrypted_size(uint64_t stored_size);
/// Reads the header at once, and refuses if none of the keys is the file's.
std::shared_ptr<const ReadableFile> decrypt_file(std::shared_ptr<const ReadableFile> file, const EncryptionKeys& keys);
/// All files of `stored`, under the same paths.
Storage decrypt_storage(Storage stored, EncryptionKeys keys);

} // namespace parts
