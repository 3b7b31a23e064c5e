#include "formats/base/quoting.h"
#include "formats/column/json_shared_data.h"
#include "formats/column/row_binary.h"
#include "formats/column/unknown_version.h"
#include "formats/column/variant_streams.h"

#include <algorithm>
#include <array>
#include <deque>

namespace parts {
namespace {

/// The stored version of each generation. The last one has kinds of shared data and optional statistics.
constexpr std::array<uint64_t, 3> json_versions{0, 2, 4};
constexpr unsigned shared_kinds_generation = 2;
constexpr uint64_t max_json_buckets = 256;
constexpr size_t max_shared_path_counts = 10000;

class JsonSerialization final : public Serialization {
public:
    JsonSerialization(TypePtr type, const StreamPath& path, Streams& streams)
        : type_(std::move(type)), path_(path), streams_(streams), structure_(path.name(".object_structure")) {
        for (size_t i = 0; i < type_->children.size(); ++i)
            typed_.push_back({make_serialization(type_->children[i], path_of(type_->child_names[i]), streams),
                              Column(type_->children[i])});
    }

    void read_prefix() override {
        const DynamicLevel level;
        record_structure(streams_, structure_, read_structure(streams_.get(structure_).in()));
        for (const TypedPath& typed : typed_)
            typed.serialization->read_prefix();
        for (DynamicStreams& dynamic : dynamic_)
            dynamic.read_prefix();
    }

    void read(size_t rows, Column& out) override {
        for (TypedPath& typed : typed_) {
            typed.values.clear();
            typed.serialization->read(rows, typed.values);
        }
        for (DynamicStreams& dynamic : dynamic_)
            dynamic.load(rows);
        shared_->load(rows);
        for (size_t row = 0; row < rows; ++row) {
            take_row(row, out.data);
            out.offsets.push_back(out.data.size());
        }
    }

    void write_prefix() override {
        write_structure(sources_structure(streams_, structure_));
        for (const TypedPath& typed : typed_)
            typed.serialization->write_prefix();
        for (DynamicStreams& dynamic : dynamic_)
            dynamic.write_prefix();
    }

    void write(const Column& column, size_t begin, size_t end) override {
        for (DynamicStreams& dynamic : dynamic_)
            dynamic.start(end - begin);
        for (size_t row = begin; row < end; ++row)
            set_row(row - begin, column.bytes_at(row));
        for (TypedPath& typed : typed_) {
            typed.serialization->write(typed.values, 0, end - begin);
            typed.values.clear();
        }
        for (DynamicStreams& dynamic : dynamic_)
            dynamic.flush();
        shared_->flush();
    }

    void write_suffix() override {
        for (const TypedPath& typed : typed_)
            typed.serialization->write_suffix();
        for (DynamicStreams& dynamic : dynamic_)
            dynamic.write_suffix();
    }

private:
    struct TypedPath {
        SerializationPtr serialization;
        Column values;
    };
    /// A path with streams of its own: one of the two pointers is set.
    struct OwnPath {
        std::string name;
        TypedPath* typed = nullptr;
        DynamicStreams* dynamic = nullptr;
    };

    [[nodiscard]] StreamPath path_of(std::string_view name) const {
        return path_.nested().child("." + escape_for_file_name(name));
    }

    void set_paths(const std::vector<std::string>& dynamic_paths) {
        for (size_t i = 0; i < typed_.size(); ++i)
            own_.push_back({type_->child_names[i], &typed_[i], nullptr});
        for (const std::string& name : dynamic_paths)
            own_.push_back({name, nullptr, &dynamic_.emplace_back(type_->max_dynamic_types, path_of(name), streams_)});
        std::ranges::sort(own_, {}, &OwnPath::name);
        if (std::ranges::adjacent_find(own_, {}, &OwnPath::name) != own_.end())
            throw Error::damaged("a JSON column lists the same path twice");
    }

    DynamicStructure read_structure(ByteReader& in) {
        const auto version = in.read<uint64_t>();
        DynamicStructure found{
            .generation = static_cast<unsigned>(std::ranges::find(json_versions, version) - json_versions.begin())};
        if (found.generation == json_versions.size())
            throw unknown_version(version, "the JSON serialization");
        if (found.generation == 0)
            in.read_varint();
        std::vector<std::string> paths;
        for (uint64_t left = in.read_varint(); left > 0; --left) {
            paths.push_back(in.read_string());
            if (!found.rows.emplace(paths.back(), 0).second)
                throw in.damaged("a JSON column lists the same path twice");
        }
        set_paths(paths);
        const uint64_t kind = found.generation == shared_kinds_generation ? in.read_varint() : 0;
        if (kind > JsonSharedData::advanced)
            throw unknown_version(kind, "shared JSON data");
        if (kind != JsonSharedData::map) {
            found.buckets = in.read_varint();
            if (found.buckets == 0 || found.buckets > max_json_buckets)
                throw in.damaged("a JSON column has an impossible number of buckets");
        }
        shared_.emplace(static_cast<JsonSharedData::Kind>(kind), found.buckets, path_, streams_);
        if (statistics_follow(streams_, found.generation == shared_kinds_generation, in)) {
            for (const std::string& name : paths)
                found.rows[name] = in.read_varint();
            read_row_counts(in, found.rows);
        }
        return found;
    }

    void write_structure(DynamicStructure sources) {
        for (const std::string& name : type_->child_names)
            sources.rows.erase(name);
        // A compact part repeats the structure in every granule, which a long list of shared paths would swell.
        const auto [own, shared] =
            sources.choose(type_->max_dynamic_paths, streams_.compact ? 0 : max_shared_path_counts);
        // Each bucket costs 8 bytes a row. That pays only in a large part whose paths do not all get their own streams.
        const bool spreads = sources.buckets != 0 && !streams_.compact && own.size() == type_->max_dynamic_paths;
        const JsonSharedData::Kind kind = spreads ? JsonSharedData::bucketed : JsonSharedData::map;
        Bytes& out = streams_.get(structure_).out();
        put(out, json_versions.at(sources.generation));
        if (sources.generation == 0)
            put_varint(out, type_->max_dynamic_paths);
        put_varint(out, own.size());
        std::vector<std::string> paths;
        for (const auto& [name, rows] : own)
            put_string(out, paths.emplace_back(name));
        if (sources.generation == shared_kinds_generation) {
            put_varint(out, kind);
            if (kind != JsonSharedData::map)
                put_varint(out, sources.buckets);
            put(out, true);
        }
        for (const auto& [name, rows] : own)
            put_varint(out, rows);
        write_row_counts(shared, out);
        set_paths(paths);
        shared_.emplace(kind, sources.buckets, path_, streams_);
    }

    void take_row(size_t row, Bytes& out) {
        shared_->entries_of(row, shared_entries_);
        const auto has_value = [row](const OwnPath& own) { return own.typed != nullptr || !own.dynamic->is_null(row); };
        put_varint(out, shared_entries_.size() + std::ranges::count_if(own_, has_value));
        auto shared = shared_entries_.begin();
        const auto take_shared_before = [&](const std::string* name) {
            for (; shared != shared_entries_.end() && (name == nullptr || shared->first <= *name); ++shared) {
                if (name != nullptr && shared->first == *name)
                    throw Error::damaged("a JSON value holds the same path twice");
                put_string(out, shared->first);
                put_bytes(out, shared->second);
            }
        };
        for (const OwnPath& own : own_) {
            if (!has_value(own))
                continue;
            take_shared_before(&own.name);
            put_string(out, own.name);
            if (own.typed != nullptr)
                write_value(own.typed->values, row, out);
            else
                own.dynamic->take_row(row, out);
        }
        take_shared_before(nullptr);
    }

    void set_row(size_t row, std::string_view value) {
        auto own = own_.begin();
        for (const JsonEntry& entry : unpack_json(*type_, value)) {
            own = std::lower_bound(own, own_.end(), entry.path, [](const OwnPath& a, auto b) { return a.name < b; });
            if (own == own_.end() || own->name != entry.path) {
                shared_->add(entry.path, entry.stored);
            } else if (own->typed != nullptr) {
                ByteReader in(entry.stored);
                read_value(in, own->typed->values);
            } else {
                own->dynamic->set_row(row, entry.stored);
            }
        }
        shared_->end_row();
        for (TypedPath& typed : typed_)
            if (typed.values.size() == row)
                typed.values.append_defaults(1);
    }

    TypePtr type_;
    StreamPath path_;
    Streams& streams_;
    StreamName structure_;
    std::vector<TypedPath> typed_;
    std::deque<DynamicStreams> dynamic_;
    std::vector<OwnPath> own_; ///< Sorted by name.
    std::optional<JsonSharedData> shared_;
    std::vector<JsonSharedData::Entry> shared_entries_;
};

} // namespace

SerializationPtr make_json_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    return std::make_unique<JsonSerialization>(type, path, streams);
}

} // namespace parts
