#include "formats/part/serialization_info.h"

#include "formats/base/quoting.h"
#include "formats/column/streams/sparse.h"
#include "formats/column/streams/unknown_version.h"
#include "formats/part/metadata_json.h"

#include <algorithm>

// Must agree with ClickHouse's SerializationInfoByName.

namespace parts {
namespace {

constexpr std::string_view propagate_key = "propagate_types_serialization_versions_to_nested_types";
constexpr std::string_view type_versions_key = "types_serialization_versions";

struct TypeVersionKey {
    std::string_view key;
    bool SerializationVersions::* flag;
};
constexpr TypeVersionKey type_version_keys[] = {{"map", &SerializationVersions::bucketed_maps},
                                                {"nullable", &SerializationVersions::sparse_nullable},
                                                {"string", &SerializationVersions::string_sizes}};

const Type* tuple_within(const Type& type) {
    const Type& inner = type.id == TypeId::Nullable ? *type.inner() : type;
    return inner.id == TypeId::Tuple ? &inner : nullptr;
}

bool entry_fits_type(const SparseInfo& info, const Type& type) {
    if (info.elements.empty())
        return true;
    const Type* tuple = tuple_within(type);
    return tuple != nullptr &&
           std::ranges::equal(info.elements, tuple->children, [](const SparseInfo& item, const TypePtr& child) {
               return entry_fits_type(item, *child);
           });
}

Error unknown_property(std::string_view key) {
    return Error::refused("the serialization property " + quote(key) + " is not supported");
}

class SerializationInfoParser final : public JsonVisitor {
public:
    explicit SerializationInfoParser(const ColumnList& list) : list_(list) { info.columns.resize(list.size()); }

    void begin_object(std::string_view key, size_t depth) override {
        in_type_versions_ = depth == 1 && key == type_versions_key;
        if (key == "columns" || key == "subcolumns")
            open_.emplace_back();
        else if (depth != 0 && !in_type_versions_)
            throw unknown_property(key);
    }

    void end_object() override {
        in_type_versions_ = false;
        if (open_.empty())
            return;
        Entry entry = std::move(open_.back());
        open_.pop_back();
        if (open_.empty())
            finish_column(std::move(entry));
        else
            open_.back().info.elements.push_back(std::move(entry.info));
    }

    void number(std::string_view key, int64_t value) override {
        if (in_type_versions_)
            set_type_version(key, value);
        else if (!open_.empty() && key == "num_rows")
            open_.back().info.rows = value;
        else if (!open_.empty() && key == "num_defaults")
            open_.back().info.defaults = value;
        else if (key == propagate_key)
            info.versions.propagate = value != 0;
        else if (key == "version")
            info.file_version = known_version("serialization.json", value);
        else if (open_.empty()) // A column's other numbers are statistics, but a part's may change any stream.
            throw unknown_property(key);
    }

    void text(std::string_view key, std::string value) override {
        if (open_.empty())
            throw unknown_property(key);
        if (key == "name")
            open_.back().name = std::move(value);
        else if (key == "kind" && value == "Sparse")
            open_.back().info.sparse = true;
        else if (key == "kind" && value != "Default")
            throw Error::refused("the serialization kind " + quote(value) + " is not supported");
    }

    SerializationInfo info;

private:
    struct Entry {
        std::string name;
        SparseInfo info;
    };

    static uint32_t known_version(std::string_view what, int64_t version) {
        if (version != 0 && version != 1)
            throw unknown_version(version, what);
        return version;
    }

    void set_type_version(std::string_view key, int64_t value) {
        const auto* known = std::ranges::find(type_version_keys, key, &TypeVersionKey::key);
        if (known != std::end(type_version_keys))
            info.versions.*known->flag = known_version("the " + std::string(key) + " serialization", value) != 0;
        else if (value != 0)
            throw Error::refused("the serialization version of the type " + quote(key) + " is not supported");
    }

    void finish_column(Entry entry) {
        const auto position = list_.find(entry.name);
        if (!position || (!entry_fits_type(entry.info, *list_[*position].type) && !list_.refusal(*position)))
            throw Error::damaged("it describes a column " + quote(entry.name, '`') + " that columns.txt does not");
        info.columns[*position] = std::move(entry.info);
    }

    const ColumnList& list_;
    std::vector<Entry> open_;
    bool in_type_versions_ = false;
};

/// `name_field` is empty for the element of a Tuple.
void write_sparse_entry(const SparseInfo& info, const Type& type, const std::string& name_field, std::string& out) {
    out += std::string(R"({"kind":")") + (info.sparse ? "Sparse" : "Default") + "\"," + name_field +
           R"("num_defaults":)" + std::to_string(info.defaults) + R"(,"num_rows":)" + std::to_string(info.rows);
    if (type.id == TypeId::Tuple) {
        out += R"(,"subcolumns":[)";
        for (size_t i = 0; i < type.children.size(); ++i) {
            out += i == 0 ? "" : ",";
            write_sparse_entry(i < info.elements.size() ? info.elements[i] : SparseInfo{.rows = info.rows},
                               *type.children[i], "", out);
        }
        out += ']';
    }
    out += '}';
}

std::string type_versions_json(const SerializationVersions& versions) {
    std::string fields;
    for (const auto& [key, flag] : type_version_keys)
        if (versions.*flag || key == "string")
            fields += (fields.empty() ? "" : ",") + metadata_json_string(key) + (versions.*flag ? ":1" : ":0");
    return (versions.propagate ? metadata_json_string(propagate_key) + ":true," : "") +
           metadata_json_string(type_versions_key) + ":{" + fields + "},";
}

} // namespace

SerializationInfo SerializationInfo::parse(std::string_view text, const ColumnList& list) {
    SerializationInfoParser parser(list);
    visit_json(text, parser);
    return std::move(parser.info);
}

std::string SerializationInfo::serialize(const ColumnList& list) const {
    std::vector<size_t> listed;
    for (size_t i = 0; i < list.size(); ++i)
        if (can_be_sparse(*list[i].type, versions) || !columns[i].elements.empty())
            listed.push_back(i);
    std::ranges::sort(listed, [&](size_t a, size_t b) { return list[a].name < list[b].name; });
    std::string out = R"({"columns":[)";
    for (const size_t i : listed) {
        out += i == listed.front() ? "" : ",";
        write_sparse_entry(columns[i], *list[i].type, R"("name":)" + metadata_json_string(list[i].name) + ',', out);
    }
    return out + "]," + (file_version != 0 ? type_versions_json(versions) : "") + R"("version":)" +
           std::to_string(file_version) + '}';
}

} // namespace parts
