#pragma once

#include "formats/codec/codec.h"
#include "formats/storage/encrypted.h"
#include "formats/storage/xml.h"
#include "lib/sql/ast.h"

namespace parts {

/// With one of these, an element gets its content from elsewhere when the server starts.
constexpr const char* substitution_attributes[] = {"incl", "from_env", "from_zk"};

enum class DiskKind : uint8_t { local, stubs, plain, rewritable, encrypted, cache, unknown };

/// Paths are those of the server's own machine.
struct DiskConfig {
    DiskKind kind = DiskKind::local;
    /// Of a local disk; of an object storage that is a local directory; of an encrypted disk within the wrapped one.
    std::string path;
    std::string key_prefix;    ///< The path in the endpoint's URL.
    std::string metadata_path; ///< Where the stubs are, if not in the data root.
    std::string wrapped;       ///< The disk that is encrypted or cached.
    uint64_t reserved_bytes = 0;
    bool is_declared_by_table = false;
};

struct CompressionCase {
    uint64_t min_part_bytes = 0;
    double min_share_of_table = 0;
    CodecChain codec;
};

/// What a server's configuration says of its tables. Of its secrets, only the disks' keys are kept.
struct ServerConfig {
    std::string root_path; ///< The data root.
    std::string timezone;
    std::vector<Setting> merge_tree;
    std::vector<Setting> replicated_merge_tree; ///< Stand above `merge_tree`.
    std::vector<CompressionCase> compression;
    std::map<std::string, DiskConfig> disks;
    std::map<std::string, std::vector<std::string>> policies; ///< Their disks, in the order of the volumes.
    EncryptionKeys keys;                                      ///< Of all disks: a file names its own by a hash.
    std::map<std::string, std::string> macros;
    std::map<std::string, std::shared_ptr<const struct GraphiteRules>> rollups; ///< By their sections' names.

    /// Errors name no file.
    static ServerConfig parse(const XmlElement& root);
    /// Adds the disks of a table's `disk = disk(...)`, and returns the name of the outermost. One that has no name is
    /// named `unnamed`.
    std::string declare_disk(const Ast& call, const std::string& unnamed);

private:
    DiskConfig& add_disk(const std::string& name, const XmlElement& disk);
};

} // namespace parts
