#include "lib/snapshot/take_snapshot.h"

#include "formats/base/quoting.h"
#include "formats/part/packed_part.h"
#include "lib/index/statistics/statistics_condition.h"
#include "lib/index/statistics/stored_statistics.h"
#include "lib/scan/definition_fit.h"
#include "lib/snapshot/snapshot_file.h"
#include "lib/snapshot/without_secrets.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
#include <unistd.h>

namespace parts {
namespace {

/// Files up to this size are compressed together.
constexpr uint64_t most_bytes_in_contents = 64 << 10;

/// Notes which files are read through it.
class RecordingFiles final : public FileSystem {
public:
    RecordingFiles(Storage storage, std::set<std::string>& opened) : storage_(std::move(storage)), opened_(opened) {}

    [[nodiscard]] StorageTraits traits() const override { return storage_.traits(); }
    [[nodiscard]] EntryKind kind_of(const std::string& path) const override { return storage_.files().kind_of(path); }
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        return storage_.list(directory);
    }
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        return storage_.file_size(path);
    }
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        opened_.insert(path);
        return storage_.open(path);
    }

private:
    Storage storage_;
    std::set<std::string>& opened_;
};

/// A packed part holds its rows in one file with its indexes, and so does each of its projections.
Storage unpacked(Storage storage, const std::string& directory) {
    for (const DirectoryEntry& entry : storage.list(directory))
        if (entry.name == packed_part_file)
            storage = with_unpacked_part(storage, directory);
        else if (entry.is_directory && entry.name.ends_with(projection_suffix))
            storage = unpacked(storage, directory + '/' + entry.name);
    return storage;
}

/// The statistics with nothing but their bounds. The sketches beside those are large, and some hold values.
std::string bounds_only(const Part& part, const TableDefinition& table) {
    const StoredStatistics stored(part);
    std::map<std::string, Bytes> members;
    for (const auto& [name, type] : columns_with_bounds(table)) {
        const SummaryShape shape(type, bounds_statistic(stored.kinds(name)));
        if (std::optional<ColumnSummary> summary = stored.summary(name, shape))
            summary->write(members[name]);
    }
    return pack_statistics(members, CodecChain::parse("NONE"));
}

class TableCopier {
public:
    TableCopier(const TableSnapshot& table, const SnapshotOptions& options, OutputFile& body, SnapshotTable& copy)
        : table_(table), definition_(table.require_definition()), options_(options), body_(body), copy_(copy) {}

    SnapshotTableReport copy() && {
        table_.require(Fact::all_parts);
        require_fitting_definition(table_, {.keys = true});
        copy_.has_parts = true;
        int64_t oldest = INT64_MAX;
        for (const FoundPart& found : table_.parts) {
            const PartName& name = found.place.name;
            if (!found.selected && !(found.state == PartState::active && found.has_name && name.is_patch()))
                continue;
            oldest = name.is_patch() ? oldest : std::min(oldest, name.data_version());
            copy_part(found.place, copy_.parts.emplace_back(name.to_string()));
        }
        for (const Mutation& mutation : table_.mutations)
            if (mutation.number > oldest)
                add_bytes(mutation_file_name(copy_.mutations.emplace_back(mutation.number)), mutation.file.read());
        for (const Fact fact : {Fact::all_parts, Fact::pending_changes})
            if (const Error* why = table_.why_unknown(fact))
                copy_.incomplete.push_back(why->cause);
        describe();
        return std::move(report_);
    }

private:
    [[nodiscard]] bool keeps(const SkipIndexDefinition& index) const {
        return index.type != "vector_similarity" && (index.type != "text" || options_.keeps_text_indexes);
    }

    /// A part is loaded and its keys are read as a plan does, which shows the files that this takes.
    void copy_part(PartPlace place, const std::string& name) {
        std::set<std::string> needed;
        const Storage storage = unpacked(place.storage, place.directory);
        place.storage = Storage(std::make_shared<const RecordingFiles>(storage, needed));
        const Part part = load_part(place, definition_.settings.index_granularity);
        replaced_.clear();
        if (part.name.is_patch())
            needed.insert(part.path_of("source_parts.dat"));
        else if (part.rows != 0)
            find_index_files(part, needed);
        // Loading opens the rows of a compact part, though it reads none.
        std::erase_if(needed, [](const std::string& path) { return path.ends_with(".bin"); });
        ++report_.parts;
        report_.bytes_on_disk += part.bytes_on_disk();
        copy_directory(storage, place.directory, name, needed);
    }

    void find_index_files(const Part& part, std::set<std::string>& needed) {
        const auto need_primary_index = [&](const Part& one) {
            if (one.has_primary_index())
                needed.insert(one.path_of(one.primary_index_file()));
        };
        need_primary_index(part);
        needed.insert(part.path_of("partition.dat"));
        for (const NameAndType& column : definition_.partition_key.columns)
            if (const std::optional<std::string> file = part.find_min_max(column.name))
                needed.insert(part.path_of(*file));
        for (const ProjectionDefinition& projection : definition_.projections)
            if (const auto child =
                    part.load_projection_if_whole(projection.name, projection.table->settings.index_granularity))
                need_primary_index(*child);
        for (const SkipIndexDefinition& index : definition_.indexes)
            if (const std::optional<std::string> file = part.find_skip_index(index.name))
                find_skip_index_files(part, index, *file, needed);
        if (part.has_file(statistics_file))
            replace_statistics(part);
    }

    void find_skip_index_files(const Part& part, const SkipIndexDefinition& index, const std::string& file,
                               std::set<std::string>& needed) const {
        if (!keeps(index) && part.checksums.find(file) == nullptr)
            throw Error::refused("the index " + index.name + " is packed with others, and cannot be left out",
                                 "take the snapshot with --text-indexes")
                .in(part.directory);
        needed.insert(part.path_of("skp_idx.packed"));
        if (!keeps(index))
            return;
        const std::string stem = file.substr(0, file.rfind('.'));
        std::vector<std::string> stems{stem};
        for (const char* stream : {".dct", ".pst"})
            if (index.type == "text")
                stems.insert(stems.end(), {stem + stream, hashed_stream_name("skp_idx_" + index.name + stream)});
        for (const FileChecksum& listed : part.checksums.files())
            if (std::ranges::count(stems, listed.name.substr(0, listed.name.rfind('.'))) != 0)
                needed.insert(part.path_of(listed.name));
    }

    /// Statistics in a form that is not known are left out, so that a plan which needs them says so.
    void replace_statistics(const Part& part) {
        std::optional<std::string> bounds = unless_refused([&] { return bounds_only(part, definition_); });
        has_statistics_ |= bounds.has_value();
        if (!bounds) {
            replaced_[part.path_of(statistics_file)] = std::nullopt;
            return;
        }
        std::vector<FileChecksum> files = part.checksums.files();
        *std::ranges::find(files, statistics_file, &FileChecksum::name) = {statistics_file, bounds->size(),
                                                                           file_hash(*bounds)};
        replaced_[part.path_of("checksums.txt")] = Checksums(std::move(files)).serialize();
        replaced_[part.path_of(statistics_file)] = std::move(bounds);
    }

    void copy_directory(const Storage& storage, const std::string& directory, const std::string& name,
                        const std::set<std::string>& needed) {
        for (const DirectoryEntry& entry : storage.list(directory)) {
            const std::string source = directory + '/' + entry.name;
            const std::string path = name + '/' + entry.name;
            const auto replacement = replaced_.find(source);
            if (entry.is_directory && entry.name.ends_with(projection_suffix))
                copy_directory(storage, source, path, needed);
            else if (replacement != replaced_.end() && replacement->second)
                add_bytes(path, *replacement->second);
            else if (replacement == replaced_.end() && needed.contains(source))
                add_file(path, *storage.open(source));
            else if (const std::optional<uint64_t> size = storage.file_size(source))
                copy_.members.push_back({.path = path, .size = *size});
        }
    }

    void add_bytes(const std::string& path, std::string bytes) {
        copy_.members.push_back({path, SnapshotMember::Place::in_contents, bytes.size(), 0, std::move(bytes)});
    }

    void add_file(const std::string& path, const ReadableFile& file) {
        if (file.size() > most_bytes_in_contents) {
            copy_.members.push_back({path, SnapshotMember::Place::in_body, file.size(), body_.size()});
            return file.read_in_chunks([&](std::string_view chunk) { body_.append(chunk); });
        }
        std::string bytes(file.size(), '\0');
        file.read(0, bytes.data(), bytes.size());
        add_bytes(path, std::move(bytes));
    }

    void reveal(const std::vector<NameAndType>& columns, const std::string& what) {
        auto same = std::ranges::find(report_.revealed, what, &RevealedValues::what);
        for (const NameAndType& column : columns) {
            if (same == report_.revealed.end())
                same = report_.revealed.insert(same, {{}, what});
            if (std::ranges::count(same->columns, column.name) == 0)
                same->columns.push_back(column.name);
        }
    }

    void describe() {
        const std::string for_each_granule = "one value for each granule";
        const std::string bounds = "the least and the greatest value of each part";
        report_.name = table_.name;
        reveal(definition_.primary_key.columns, for_each_granule);
        for (const ProjectionDefinition& projection : definition_.projections)
            reveal(projection.is_aggregate ? required_columns(projection.values)
                                           : projection.table->primary_key.columns,
                   for_each_granule);
        reveal(definition_.partition_key.columns, bounds);
        if (has_statistics_)
            reveal(columns_with_bounds(definition_), bounds);
        for (const SkipIndexDefinition& index : definition_.indexes) {
            if (!keeps(index))
                report_.left_out_indexes.push_back(index.name);
            else
                reveal(index.key.columns, index.type == "minmax" ? "the least and the greatest value of each granule"
                                          : index.type == "set"  ? "the distinct values of each granule"
                                          : index.type == "text" ? "every token, and the rows that hold it"
                                                                 : "whether a guessed value may be in a granule");
        }
        if (!copy_.mutations.empty())
            report_.revealed.push_back({{}, "the commands of the pending mutations, with their constants"});
    }

    const TableSnapshot& table_;
    const TableDefinition& definition_;
    const SnapshotOptions& options_;
    OutputFile& body_;
    SnapshotTable& copy_;
    /// The files of the current part that are not copied as they are. One without bytes is left out.
    std::map<std::string, std::optional<std::string>> replaced_;
    bool has_statistics_ = false;
    SnapshotTableReport report_;
};

SnapshotReport copy_tables(const ServerTables& server, const SnapshotOptions& options, OutputFile& file) {
    SnapshotContents contents{.timezone = server.context.timezone};
    std::ranges::copy_if(
        server.merge_tree_defaults, std::back_inserter(contents.merge_tree_defaults),
        [](const Setting& setting) { return TableSettings::follows(setting.name) && setting.name != "disk"; });
    std::set<std::string> names;
    for (const ServerTable& table : server.tables)
        names.insert(table.name.name);
    SnapshotReport report;
    for (size_t position = 0; position < server.tables.size(); ++position) {
        const ServerTable& table = server.tables[position];
        const bool is_given = position == server.only;
        const bool is_servers_own =
            table.name.database == "system" || equal_ignoring_case(table.name.database, "information_schema");
        if (!is_given && (is_servers_own || table.definition_file.path.empty()))
            continue;
        SnapshotTable& copy = contents.tables.emplace_back(SnapshotTable{table.name});
        if (table.open && (is_given || server.is_whole_server))
            report.tables.push_back(TableCopier(table.open(), options, file, copy).copy());
        else
            ++report.other_definitions;
        copy.definition = without_secrets(table.definition_file.read(), names);
    }
    file.append(snapshot_trailer(contents, file.size()));
    report.bytes = file.size();
    return report;
}

} // namespace

SnapshotReport write_snapshot(const std::string& path, const OpenOptions& opening, const SnapshotOptions& options) {
    const std::string& output = options.output;
    if (path_exists(output) && !is_snapshot_file(output) &&
        !(std::filesystem::is_regular_file(output) && std::filesystem::is_empty(output)))
        throw Error::output("it exists, and is no snapshot", "give another --output").in(output);
    const ServerTables server = find_server_tables(path, opening);
    const std::string unfinished = fmt::format("{}.tmp{}", output, getpid());
    std::error_code failure;
    try {
        OutputFile file(unfinished);
        file.append(snapshot_header());
        SnapshotReport report = copy_tables(server, options, file);
        file.close();
        std::filesystem::rename(unfinished, output, failure);
        if (failure)
            throw Error::output(failure.message()).in(output);
        return report;
    } catch (...) {
        std::filesystem::remove(unfinished, failure);
        throw;
    }
}

} // namespace parts
