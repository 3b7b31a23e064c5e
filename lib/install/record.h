#pragma once

#include "formats/part/part_name.h"

#include <map>
#include <vector>

// The two documents that an install stores, both JSON with a version. The record says what a write made of which
// sources, and lies beside the new parts. The journal says how far an install has come, and lies in the table.

namespace parts {

/// In either format version.
std::optional<PartName> parse_part_name(std::string_view text);

/// Where the sources were read.
enum class SourceOrigin : uint8_t {
    table,       ///< Among the table's active parts, or in a copy of them.
    detached,    ///< In its detached/.
    backup,      ///< In a backup.
    other_table, ///< The rows are those of another table.
};

struct SourcePart {
    PartName name;
    /// Of its checksums. Of a damaged part, that of its bytes instead, because a
    /// restored copy has the same checksums.
    std::string hash;
    bool is_damaged = false;
};

struct NewPart {
    PartName name;
    std::string hash;          ///< Of its checksums.
    std::string unlisted_hash; ///< Of the files that no checksum covers.
    uint64_t rows = 0;
    uint64_t bytes = 0;
    bool stores_block_numbers = false;
    std::vector<SourcePart> sources;
};

/// Holds nothing that differs between two runs over the same sources.
struct InstallRecord {
    std::string table;     ///< For messages.
    std::string directory; ///< Where the table is. Empty if only the operator can say.
    std::string uuid;
    SourceOrigin origin = SourceOrigin::table;
    /// The clauses of the definition that the parts depend on, each by its hash.
    std::map<std::string, std::string> definition;
    /// What was pending on the sources. A new part holds those up to its data version.
    std::map<int64_t, std::string> mutations; ///< Hashes of their commands, by number.
    std::vector<std::string> patches;
    std::vector<std::string> omissions; ///< ALTER commands that build the indexes and statistics that the parts lack.
    std::vector<NewPart> parts;

    /// Equal for records of the same parts from the same sources.
    [[nodiscard]] std::string id() const;
    [[nodiscard]] std::string file_name() const;
    [[nodiscard]] std::string serialize() const;
};

bool is_record_file(std::string_view name);
/// Refuses a later version, and throws a damaged Error for any other file that does not parse.
InstallRecord read_record(const std::string& path);

/// A new part that is about to be renamed into a plain table, or has been.
struct JournalPart {
    PartName name; ///< As in the record.
    PartName installed_as;
    std::vector<std::string>
        replaced; ///< The sources and the parts under a damaged one, as paths below the table's directory.
};

/// A partition of a Replicated table that is about to be replaced, or has been.
struct JournalPartition {
    std::string id;
    std::vector<std::string> parts_before; ///< In order.
    std::vector<std::string> hashes_after; ///< The same.
    uint64_t rows_after = 0;
    int64_t last_block = -1; ///< REPLACE PARTITION gives every part a greater number.
    bool is_replaced = false;
};

enum class InstallState : uint8_t { installing, installed, undoing };

struct Journal {
    InstallState state = InstallState::installing;
    std::vector<JournalPart> parts;
    std::vector<JournalPartition> partitions;

    [[nodiscard]] std::string serialize() const;
};

Journal read_journal(const std::string& path);

} // namespace parts
