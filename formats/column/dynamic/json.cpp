#include "formats/base/quoting.h"
#include "formats/column/dynamic/json_shared_data.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/streams/unknown_version.h"

#include <algorithm>
#include <array>

// Must agree with ClickHouse's SerializationObject.

namespace parts {
namespace {

/// The stored version of each Generation. The last one has kinds of shared data and optional statistics.
constexpr std::array<uint64_t, 3> json_versions{0, 2, 4};
constexpr uint64_t max_json_buckets = 256;
constexpr size_t max_shared_path_counts = 10000;

/// The streams hold the typed paths, then the dynamic ones, then the shared data.
class JsonSerialization final : public SplitSerialization {
public:
    JsonSerialization(TypePtr type, StreamPath path, Streams& streams)
        : type_(std::move(type)), dynamic_type_(dynamic_type(type_->max_dynamic_types)), path_(std::move(path)),
          streams_(streams), structure_(path_.name(".object_structure")) {}

    void narrow_to(const Type& split) override { wanted_ = &as_split_json(split); }

    void read_prefix() override {
        const DynamicLevel level;
        const std::vector<std::string> names = read_structure(streams_.get(structure_).in());
        for (size_t i = 0; i < names.size(); ++i)
            if (wanted_ == nullptr || wanted_->place_of(names[i]) != SplitJson::in_other_group)
                add_path(names[i], i).serialization->read_prefix();
    }

    void read(size_t rows, Column& out) override {
        if (out.type->layout == Layout::tuple)
            read_split(rows, out);
        else
            read_rows(rows, out);
    }

    void write_prefix() override {
        // Only the outermost JSON is divided.
        const PathGroup path_group = std::exchange(streams_.path_group, {});
        WrittenForms forms = written_forms(streams_);
        const ChosenNames chosen = choose_names(streams_, path_.place + ".object_structure", type_->max_dynamic_paths,
                                                path_group.index == 0 ? max_shared_path_counts : 0);
        // As in ClickHouse, a wide part has no files for buckets that would stay empty.
        if (!streams_.compact && chosen.shared.empty())
            forms.shared_buckets = 1;
        std::vector<std::string> names = type_->child_names;
        for (const auto& [name, rows] : chosen.own)
            if (!std::ranges::binary_search(type_->child_names, name))
                names.push_back(name);
        if (path_group.index == 0)
            write_structure(forms, std::span(names).subspan(type_->children.size()), chosen);

        auto split = std::make_shared<SplitJson>(type_, path_group.index == 0);
        for (size_t i = 0; i < names.size(); ++i) {
            if (path_group.count > 1 && 1 + i * (path_group.count - 1) / names.size() != path_group.index) {
                split->add_path(names[i], nullptr);
                continue;
            }
            const OwnPath& own = add_path(names[i], i);
            own.serialization->write_prefix();
            split->add_path(names[i], own.serialization->split_type(own.values.type));
        }
        split_ = std::move(split);
        if (path_group.index == 0)
            open_shared_data(forms.shared_kind, forms.shared_buckets).write_prefix();
    }

    void write_suffix() override {
        for (const OwnPath& own : paths_)
            own.serialization->write_suffix();
        if (shared_)
            shared_->write_suffix();
    }

private:
    /// A path with streams of its own.
    struct OwnPath {
        std::string name;
        SerializationPtr serialization;
        DynamicSerialization* dynamic = nullptr; ///< The same object, unless the path is typed.
        Column values;                           ///< The loaded rows of a typed path.

        void load(size_t rows) {
            values.clear();
            if (dynamic != nullptr)
                dynamic->load(rows);
            else
                serialization->read(rows, values);
        }
        [[nodiscard]] bool has_value(size_t row) const { return dynamic == nullptr || !dynamic->is_null(row); }
    };

    /// `position` counts the typed paths first.
    OwnPath& add_path(const std::string& name, size_t position) {
        const StreamPath path = path_.nested().child("." + escape_for_file_name(name));
        if (position < type_->children.size()) {
            const TypePtr& type = type_->children[position];
            return paths_.emplace_back(OwnPath{name, make_serialization(type, path, streams_), nullptr, Column(type)});
        }
        auto dynamic = std::make_unique<DynamicSerialization>(dynamic_type_, path, streams_);
        DynamicSerialization* rows = dynamic.get();
        return paths_.emplace_back(OwnPath{name, std::move(dynamic), rows, Column(dynamic_type_)});
    }

    JsonSharedData& open_shared_data(SharedKind kind, size_t buckets) {
        const StreamPath path = path_.nested().child(".object_shared_data");
        if (kind == SharedKind::advanced)
            shared_ = make_advanced_shared_data(buckets, dynamic_type_, path, streams_);
        else
            shared_ = make_shared_maps(kind == SharedKind::map ? std::nullopt : std::optional(buckets), path, streams_);
        return *shared_;
    }

    /// Returns the typed paths, then the dynamic ones.
    std::vector<std::string> read_structure(ByteReader& in) {
        const auto version = in.read<uint64_t>();
        const auto* known = std::ranges::find(json_versions, version);
        if (known == json_versions.end())
            throw unknown_version(version, "the JSON serialization");
        const auto generation = static_cast<Generation>(known - json_versions.begin());
        if (generation == Generation::v1)
            in.read_varint();
        std::vector<std::string> names = type_->child_names;
        for (uint64_t left = in.read_varint(); left > 0; --left)
            names.push_back(in.read_string());
        DistinctKeys distinct;
        for (size_t i = 0; i < names.size(); ++i)
            if (distinct.insert(names[i]) != i)
                throw in.damaged("a JSON column lists the same path twice");
        DynamicForms forms{.json = generation};
        if (generation == Generation::v3)
            read_shared_form(in, forms);
        else
            open_shared_data(SharedKind::map, 0);

        const auto dynamic = std::span(names).subspan(type_->children.size());
        const bool has_statistics = read_statistics_flag(streams_, generation, in);
        // In a wide part, nothing follows the statistics.
        if (streams_.structures == nullptr && wanted_ != nullptr)
            return names;
        RowCounts rows;
        for (const std::string& name : dynamic)
            rows[name] = has_statistics ? in.read_varint() : 0;
        if (has_statistics)
            read_row_counts(in, rows);
        if (streams_.structures != nullptr) {
            streams_.structures->add_forms(forms);
            streams_.structures->add_counts(path_.place + ".object_structure", rows);
        }
        return names;
    }

    void read_shared_form(ByteReader& in, DynamicForms& forms) {
        const uint64_t stored = in.read_varint();
        if (stored > static_cast<uint64_t>(SharedKind::advanced))
            throw unknown_version(stored, "shared JSON data");
        const auto kind = static_cast<SharedKind>(stored);
        (streams_.is_merged ? forms.shared_kind : forms.inserted_shared_kind) = kind;
        const uint64_t buckets = kind == SharedKind::map ? 1 : in.read_varint();
        if (buckets == 0 || buckets > max_json_buckets)
            throw in.damaged("a JSON column has an impossible number of buckets");
        // One bucket may only mean that nothing was shared.
        if (buckets > 1)
            (streams_.compact ? forms.compact_buckets : forms.wide_buckets) = buckets;
        open_shared_data(kind, buckets);
    }

    void write_structure(const WrittenForms& forms, std::span<const std::string> dynamic, const ChosenNames& chosen) {
        Bytes& out = streams_.get(structure_).out();
        put(out, json_versions.at(static_cast<size_t>(forms.json)));
        if (forms.json == Generation::v1)
            put_varint(out, type_->max_dynamic_paths);
        put_varint(out, dynamic.size());
        for (const std::string& name : dynamic)
            put_string(out, name);
        if (forms.json == Generation::v3)
            put_varint(out, static_cast<uint64_t>(forms.shared_kind));
        if (forms.shared_kind != SharedKind::map)
            put_varint(out, forms.shared_buckets);
        if (!write_statistics_flag(streams_, forms.json, out))
            return;
        for (const std::string& name : dynamic)
            put_varint(out, chosen.own.at(name));
        write_row_counts(chosen.shared, out);
    }

    void write_split(const Column& column, size_t begin, size_t end) override {
        for (size_t i = 0; i < paths_.size(); ++i)
            paths_[i].serialization->write(column.children[i + 1], begin, end);
        if (shared_)
            shared_->write(column.children[0], begin, end);
    }

    /// Only a path that has streams of its own on one side and not on the other goes value by value.
    void read_split(size_t rows, Column& out) {
        const SplitJson& target = as_split_json(*out.type);
        const size_t start = out.size();
        size_t paths_found = 0;
        entries_.start(out.type);
        for (OwnPath& own : paths_) {
            const uint32_t place = target.place_of(own.name);
            if (place == SplitJson::in_shared_data) {
                own.load(rows);
                add_entries(own, rows);
            } else if (place == SplitJson::in_other_group) {
                own.load(rows);
            } else {
                own.serialization->read(rows, out.children[place]);
                ++paths_found;
            }
        }
        const bool is_complete = paths_found + 1 == out.children.size();
        if (streams_.compact || ((target.has_shared_data || !is_complete) && !shared_->is_empty()))
            shared_->read(rows, entries_);
        entries_.append_own(start, out);
        entries_.append_shared(rows, out.children[0]);
        entries_.start(out.type);
        if (!is_complete)
            fill_absent_paths(out);
    }

    void add_entries(const OwnPath& own, size_t rows) {
        const uint32_t number = entries_.number(own.name);
        Column& values = entries_.values();
        for (size_t row = 0; row < rows; ++row) {
            if (own.dynamic->is_null(row))
                continue;
            entries_.add(row, number);
            own.dynamic->take_row(row, values.data);
            values.offsets.push_back(values.data.size());
        }
    }

    void read_rows(size_t rows, Column& out) {
        std::vector<const OwnPath*> ascending;
        for (OwnPath& own : paths_) {
            own.load(rows);
            ascending.push_back(&own);
        }
        std::ranges::sort(ascending, {}, &OwnPath::name);
        entries_.start(nullptr);
        shared_->read(rows, entries_);
        Column shared(shared_data_type());
        entries_.append_shared(rows, shared);
        std::vector<const OwnPath*> present;
        for (size_t row = 0; row < rows; ++row) {
            present.clear();
            std::ranges::copy_if(ascending, std::back_inserter(present),
                                 [row](const OwnPath* own) { return own->has_value(row); });
            take_row(row, present, shared, out.data);
            out.offsets.push_back(out.data.size());
        }
    }

    static void take_row(size_t row, std::span<const OwnPath* const> present, const Column& shared, Bytes& out) {
        const Column& paths = shared.children[0].children[0];
        size_t item = shared.offsets[row];
        put_varint(out, shared.offsets[row + 1] - item + present.size());
        const auto take_shared_before = [&](const std::string* name) {
            for (; item < shared.offsets[row + 1]; ++item) {
                const std::string_view path = paths.children[0].bytes_at(paths.values<uint32_t>()[item]);
                if (name != nullptr && path == *name)
                    throw Error::damaged("a JSON value holds the same path twice");
                if (name != nullptr && path > *name)
                    return;
                const std::string_view value = shared.children[0].children[1].bytes_at(item);
                verify_dynamic_value(value);
                put_string(out, path);
                put_bytes(out, value);
            }
        };
        for (const OwnPath* own : present) {
            take_shared_before(&own->name);
            put_string(out, own->name);
            if (own->dynamic != nullptr)
                own->dynamic->take_row(row, out);
            else
                write_value(own->values, row, out);
        }
        take_shared_before(nullptr);
    }

    TypePtr type_;
    TypePtr dynamic_type_;
    StreamPath path_;
    Streams& streams_;
    StreamName structure_;
    const SplitJson* wanted_ = nullptr; ///< Null for all paths.
    std::vector<OwnPath> paths_;
    std::unique_ptr<JsonSharedData> shared_; ///< Null in a writer of another path group.
    JsonEntries entries_;
};

} // namespace

SerializationPtr make_json_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    return std::make_unique<JsonSerialization>(type, path, streams);
}

} // namespace parts
