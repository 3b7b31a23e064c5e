#include "lib/install/record.h"

#include "formats/base/error.h"
#include "formats/base/hash.h"
#include "formats/storage/file_system.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace parts {

using Json = nlohmann::json;

// nlohmann finds these by argument-dependent lookup.

static void to_json(Json& json, const PartName& name) {
    json = name.to_string();
}

static void from_json(const Json& json, PartName& name) {
    const std::string text = json;
    const std::optional<PartName> parsed = parse_part_name(text);
    if (!parsed)
        throw Error::damaged(text + " is not the name of a part");
    name = *parsed;
}

/// One short string, since a merge may have thousands of sources: "NAME HASH", or "NAME HASH damaged".
static void to_json(Json& json, const SourcePart& source) {
    json = source.name.to_string() + ' ' + source.hash + (source.is_damaged ? " damaged" : "");
}

static void from_json(const Json& json, SourcePart& source) {
    const std::string text = json;
    const size_t hash = text.find(' ') + 1;
    const size_t end = text.find(' ', hash);
    source = {Json(text.substr(0, hash - 1)).get<PartName>(), text.substr(hash, end - hash), end != std::string::npos};
}

NLOHMANN_JSON_SERIALIZE_ENUM(SourceOrigin, {{SourceOrigin::table, "table"},
                                            {SourceOrigin::detached, "detached"},
                                            {SourceOrigin::backup, "backup"},
                                            {SourceOrigin::other_table, "other_table"}})
NLOHMANN_JSON_SERIALIZE_ENUM(InstallState, {{InstallState::installing, "installing"},
                                            {InstallState::installed, "installed"},
                                            {InstallState::undoing, "undoing"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NewPart, name, hash, unlisted_hash, rows, bytes, stores_block_numbers, sources)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InstallRecord, table, directory, uuid, origin, definition, mutations, patches,
                                   omissions, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JournalPart, name, installed_as, replaced)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JournalPartition, id, parts_before, hashes_after, rows_after, last_block,
                                   is_replaced)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Journal, state, parts, partitions)

namespace {

constexpr int document_version = 1;
constexpr int deepest_document = 8;
constexpr std::string_view record_prefix = ".install-";
constexpr std::string_view record_suffix = ".json";

std::string text_of(const Json& json) {
    return json.dump(1, ' ', false, Json::error_handler_t::replace);
}

std::string short_hash(const Json& json) {
    return to_hex(sip_hash128(text_of(json))).substr(0, 12);
}

/// The checksum is of the content and not of the text, which a copy to another system may give other line ends.
std::string sealed(Json document) {
    document["checksum"] = short_hash(document);
    document["version"] = document_version;
    return text_of(document) + '\n';
}

template <class Document>
Document unsealed(const std::string& path, const std::string& remedy) try {
    Json json = Json::parse(read_file(path), [](int depth, Json::parse_event_t, const Json&) {
        if (depth > deepest_document)
            throw Error::damaged("it is nested too deeply");
        return true;
    });
    if (json.at("version") != document_version)
        throw Error::refused("the file has version " + json["version"].dump() + ", which a later release writes",
                             "use that release");
    const std::string checksum = json.at("checksum");
    json.erase("version");
    json.erase("checksum");
    if (checksum != short_hash(json))
        throw Error::damaged("the file does not match its checksum");
    return json.get<Document>();
} catch (const Json::exception& error) {
    throw Error::damaged(std::string("the file does not parse: ") + error.what(), remedy).in(path);
} catch (Error& error) {
    if (error.kind == ErrorKind::damaged)
        error.remedy = remedy;
    throw error.in(path);
}

} // namespace

std::optional<PartName> parse_part_name(std::string_view text) {
    const std::optional<PartName> name = PartName::parse(text);
    return name ? name : PartName::parse(text, 0);
}

std::string InstallRecord::id() const {
    return short_hash(parts);
}

std::string InstallRecord::file_name() const {
    return std::string(record_prefix) + id() + std::string(record_suffix);
}

std::string InstallRecord::serialize() const {
    return sealed(*this);
}

bool is_record_file(std::string_view name) {
    return name.starts_with(record_prefix) && name.ends_with(record_suffix);
}

InstallRecord read_record(const std::string& path) {
    return unsealed<InstallRecord>(path, "copy the directory again, or write the parts again");
}

std::string Journal::serialize() const {
    return sealed(*this);
}

Journal read_journal(const std::string& path) {
    const std::string remedy = "restore the file; the directory old/ beside it has the parts that were replaced";
    auto journal = unsealed<Journal>(path, remedy);
    const auto stays_inside = [](const std::vector<std::string>& paths) {
        return std::ranges::all_of(paths, is_plain_relative_path);
    };
    if (!std::ranges::all_of(journal.parts, stays_inside, &JournalPart::replaced) ||
        !std::ranges::all_of(journal.partitions, stays_inside, &JournalPartition::parts_before))
        throw Error::damaged("the file names a path outside the table", remedy).in(path);
    return journal;
}

} // namespace parts
