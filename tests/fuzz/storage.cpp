// The kind of a file on the first line, then its content: a configuration, a backup's list, a stub or an archive.

#include "formats/storage/archive/archive.h"
#include "formats/storage/archive/unpacked_bytes.h"
#include "formats/storage/backup/backup_index.h"
#include "formats/storage/backup/tool_index.h"
#include "formats/storage/object/stubs.h"
#include "lib/table/server/config.h"
#include "tests/fuzz/target.h"

#include <sys/mman.h>
#include <unistd.h>

namespace parts {
namespace {

void read_every_member(std::string_view bytes) {
    static const int descriptor = memfd_create("archive", MFD_CLOEXEC);
    require(ftruncate(descriptor, 0) == 0 && write_exactly(descriptor, 0, bytes));
    const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
    const Storage archive = open_archive(path, std::make_shared<UnpackedBytes>());
    visit_files(archive, path, [&](const std::string& member) {
        require(is_plain_relative_path(path_below(member, path)));
        if (archive.file_size(member) < (1 << 20))
            require(archive.read(member).size() == archive.file_size(member));
        return true;
    });
}

} // namespace

void fuzz(std::string_view input) {
    const std::string_view kind = take_line(input);
    if (kind == "config") {
        for (const EncryptionKey& key : ServerConfig::parse(parse_xml(input)).keys)
            require(!key.bytes.empty());
    } else if (kind == "backup") {
        for (const auto& [name, file] : BackupIndex::parse(input).files)
            require(is_plain_relative_path(name) &&
                    (file.base_size == file.size || is_plain_relative_path(file.data_file)));
    } else if (kind == "tool") {
        require(ToolBackupIndex::parse(input).tables.size() <= input.size());
    } else if (kind == "table") {
        for (const auto& [name, disk] : ToolTableIndex::parse(input).disks)
            require(is_plain_file_name(name));
    } else if (kind == "stub") {
        for (const ObjectStub::Blob& blob : ObjectStub::parse(input).blobs)
            require(Bucket("disk", "/nonexistent", blob.key).find(blob.key) == std::nullopt);
    } else if (kind == "encrypted") {
        const auto file = decrypt_file(file_in_memory("file", std::string(input)), {{"0123456789abcdef"}});
        file->read_in_chunks([&](std::string_view chunk) { require(chunk.size() == decrypted_size(input.size())); });
    } else if (kind == "archive") {
        read_every_member(input);
    }
}

} // namespace parts
