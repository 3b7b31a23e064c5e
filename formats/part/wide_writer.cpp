#include "formats/base/quoting.h"
#include "formats/codec/lz4/encoder_choice.h"
#include "formats/column/streams/serializations.h"
#include "formats/column/streams/sparse.h"
#include "formats/part/part_writers.h"

#include <algorithm>
#include <map>
#include <stdexcept>

// Must agree with ClickHouse's MergeTreeDataPartWriterWide.

namespace parts {
namespace {

/// A source's stream, from which stretches are copied.
struct CopiedStream {
    FileRange file;
    Marks marks;

    CopiedStream(const Part& source, const std::string& stem)
        : file(source.open(stem + ".bin")), marks(source.read_marks(stem)) {
        if (marks.size() < source.granule_count())
            throw Error::damaged("the file has fewer marks than the part has granules")
                .in(source.path_of(stem + source.mark_format.extension()));
    }
};

struct WideOutputStream final : Stream {
    StreamName name;
    std::string stem;
    /// Null for shared sizes that another column writes.
    std::unique_ptr<StreamWriter> writer;
    Bytes unwritten;
    std::optional<FileHasher> shared_content;
    std::vector<std::string>* listing = nullptr; ///< Where to enter the name on first use.
    std::map<const Part*, CopiedStream> copied;  ///< Until a source's last granule.

    ByteReader& in() override { throw std::logic_error("a stream that is being written cannot be read"); }

    Bytes& out() override {
        if (listing != nullptr)
            std::exchange(listing, nullptr)->push_back(name.name);
        return shared_content ? unwritten : writer->open_block();
    }

    void note_strings(std::span<const uint64_t> offsets, bool prefixed) override {
        writer->note_strings(offsets, prefixed);
    }

    Position position() override {
        out();
        return writer->position();
    }

    void flush() {
        if (shared_content) {
            shared_content->update(view(unwritten));
            if (writer)
                put_bytes(writer->open_block(), view(unwritten));
            unwritten.clear();
        }
        if (writer)
            writer->close_full_blocks();
    }
};

/// Null maps, discriminators and most indexes of a dictionary take one byte.
size_t item_bytes(const StreamName& stream) {
    if (stream.holds_sizes)
        return sizeof(uint64_t);
    return stream.value_type ? stream.value_type->width : 1;
}

bool same_forms(SerializationVersions theirs, const SerializationVersions& ours) {
    theirs.escape_variant_names = ours.escape_variant_names;
    return theirs == ours;
}

bool same_sparse_form(const SparseInfo& ours, const SparseInfo* theirs) {
    const SparseInfo dense;
    const SparseInfo& other = theirs != nullptr ? *theirs : dense;
    bool same = ours.sparse == other.sparse;
    for (size_t i = 0; i < ours.elements.size(); ++i)
        same = same && same_sparse_form(ours.elements[i], i < other.elements.size() ? &other.elements[i] : nullptr);
    return same;
}

/// Copied rows are not decoded, so they take their fraction of the source's count, which only steers later merges.
void count_copied_defaults(SparseInfo& ours, const SparseInfo* theirs, uint64_t rows) {
    ours.rows += rows;
    if (theirs != nullptr && theirs->rows != 0)
        ours.defaults +=
            static_cast<uint64_t>(__uint128_t{rows} * std::min(theirs->defaults, theirs->rows) / theirs->rows);
    for (size_t i = 0; i < ours.elements.size(); ++i)
        count_copied_defaults(ours.elements[i],
                              theirs != nullptr && i < theirs->elements.size() ? &theirs->elements[i] : nullptr, rows);
}

class WideColumnWriter final : public ColumnWriter, private Streams {
public:
    WideColumnWriter(PartWriterState& part, size_t column, DynamicStructures* source_structures,
                     PathGroup own_path_group)
        : part_(part), position_(column), column_(part.columns[column]), path_(part.path_of(column)),
          path_group_(own_path_group) {
        structures = source_structures;
        settings = &part.files.layout().dynamic;
        path_group = own_path_group;
        serialization_ = make_serialization(column_.type, path_, *this, &column_.form);
        serialization_->write_prefix();
        flat_ = serialization_->flat_streams();
    }

    [[nodiscard]] TypePtr split_type() const override { return serialization_->split_type(column_.type); }

    void start_granule() override {
        for (const std::function<void()>& release_rows : at_granule_end)
            release_rows();
        mark_all();
        granule_rows_.push_back(0);
    }

    void write(const Column& column, size_t begin, size_t end) override {
        serialization_->write(column, begin, end);
        if (path_group_.index == 0)
            count_defaults(column, begin, end, column_.form);
        extend_granule(end - begin);
    }

    void write_rows(const Column& column, std::span<const uint32_t> rows) override {
        // What overfills a block would be moved again when it closes.
        constexpr size_t step_bytes = 128 << 10;
        if (flat_ && column_.type->id == TypeId::String && column.data.size() > step_bytes) {
            const size_t step = std::max<size_t>(column.size() / (column.data.size() / step_bytes), 1);
            for (; rows.size() > step; rows = rows.subspan(step))
                gather(column, rows.first(step));
        }
        gather(column, rows);
    }

    [[nodiscard]] std::optional<FlatStreams> flat_streams() const override { return flat_; }

    void add_appended(std::span<const uint64_t> offsets) override {
        const FlatStreams& flat = flat_.value();
        write_lengths(offsets, flat.sizes->out());
        const bool is_string = column_.type->id == TypeId::String;
        if (is_string)
            flat.items->note_strings(offsets, false);
        count_rows(offsets.size() - 1, is_string ? count_empty_strings(offsets) : 0);
    }

    [[nodiscard]] bool can_copy(const Part& source, size_t column) const override {
        const Type& type = *column_.type;
        for (const TypeId id : {TypeId::LowCardinality, TypeId::Variant, TypeId::Dynamic, TypeId::JSON})
            if (contains_type(type, id))
                return false;
        if (source.is_compact() || (*source.columns)[column].type->name != type.name ||
            !same_forms(source.serialization.versions, path_.versions) ||
            (path_.versions.bucketed_maps && contains_type(type, TypeId::Map)))
            return false;
        return same_sparse_form(column_.form, source.sparse_info(column)) &&
               std::ranges::all_of(streams_, [&](const auto& entry) {
                   return !entry.second.shared_content && source.find_stream(entry.second.name);
               });
    }

    void copy(const Part& source, size_t column, size_t first, size_t last) override {
        for (auto& [name, stream] : streams_) {
            const std::string stem = source.find_stream(stream.name).value_or(name);
            const auto& [file, marks] = stream.copied.try_emplace(&source, source, stem).first->second;
            std::vector<Position> positions;
            for (size_t granule = first; granule <= last; ++granule)
                positions.push_back(granule < source.granule_count() ? marks.position(granule) : Position{file.end, 0});
            stream.writer->copy(*file.file, positions);
            if (last == source.granule_count())
                stream.copied.erase(&source);
        }
        for (size_t granule = first; granule < last; ++granule)
            granule_rows_.push_back(source.granule_rows(granule));
        count_copied_defaults(column_.form, source.sparse_info(column),
                              source.granule_starts[last] - source.granule_starts[first]);
    }

    void foresee(const Column& rows) override {
        const Type& type = *column_.type;
        if (type.layout == Layout::fixed && type.id != TypeId::Nothing && type.id != TypeId::Tuple &&
            streams_.size() == 1)
            streams_.begin()->second.writer->foresee(view(rows.data));
    }

    void finish() override {
        const bool empty = granule_rows_.empty();
        serialization_->write_suffix();
        if (!empty && part_.files.layout().marks.has_row_counts())
            start_granule();
        for (auto& [name, stream] : streams_) {
            Bytes& last = stream.out();
            if (empty)
                last.clear();
            stream.flush();
            if (stream.shared_content)
                require_equal_sizes(name, stream.shared_content->hash());
            if (stream.writer)
                part_.files.add_stream(stream.stem, ".bin", *stream.writer, granule_rows_);
        }
        const std::lock_guard lock(part_.mutex);
        std::vector<std::string>& listed = part_.substreams[position_];
        listed.insert(listed.end(), listed_.begin(), listed_.end());
        // Path groups finish in any order.
        if (path_group_.count > 1)
            std::ranges::sort(listed);
    }

private:
    Stream& get(const StreamName& name) override {
        const auto [entry, is_new] = streams_.try_emplace(name.name);
        WideOutputStream& stream = entry->second;
        if (!is_new)
            return stream;
        stream.name = name;
        stream.stem = part_.files.stem_of(name.name);
        stream.listing = &listed_;
        if (!path_.shared_sizes.empty() && name.name == path_.shared_sizes + ".size0") {
            stream.shared_content.emplace();
            if (!writes_shared_sizes())
                return stream;
        }
        const Compressor compressor(column_.codec, part_.files.layout().default_codec, name.value_type.get());
        stream.writer = std::make_unique<StreamWriter>(part_.files.directory() + "/" + stream.stem + ".bin", compressor,
                                                       column_.blocks, item_bytes(name), choice_of_alike(name));
        return stream;
    }

    /// A JSON column has hundreds of streams, each too short to pay for a trial of its own.
    std::shared_ptr<EncoderChoice> choice_of_alike(const StreamName& name) {
        if (column_.type->id != TypeId::JSON)
            return nullptr;
        std::shared_ptr<EncoderChoice>& choice =
            alike_[{name.value_type ? name.value_type->name : "", name.holds_sizes}];
        if (!choice)
            choice = std::make_shared<EncoderChoice>(item_bytes(name));
        return choice;
    }

    [[nodiscard]] bool has(const StreamName& name) const override { return streams_.contains(name.name); }

    /// The first member writes them, whichever thread comes first, so that its codec is the one used.
    [[nodiscard]] bool writes_shared_sizes() const {
        const std::string_view prefix = std::string_view(column_.name).substr(0, column_.name.find('.') + 1);
        for (size_t i = position_; i-- > 0;) {
            const OutputColumn& earlier = part_.columns[i];
            const bool bucketed = earlier.type->id == TypeId::Map && path_.versions.bucketed_maps;
            if (earlier.type->layout == Layout::array && !bucketed && earlier.name.starts_with(prefix))
                return false;
        }
        return true;
    }

    void require_equal_sizes(const std::string& stream, Hash128 content) {
        const std::lock_guard lock(part_.mutex);
        if (part_.shared_sizes.try_emplace(stream, content).first->second != content)
            throw Error::refused("the arrays of column " + quote_name_if_needed(column_.name) +
                                     " differ in length from those of the columns that share its sizes",
                                 "give the table's own definition, with its share_nested_offsets setting");
    }

    void gather(const Column& column, std::span<const uint32_t> rows) {
        const std::optional<uint64_t> defaults = serialization_->write_rows(column, rows);
        if (!defaults)
            return write(take(column, rows), 0, rows.size());
        count_rows(rows.size(), *defaults);
    }

    void count_rows(size_t rows, uint64_t defaults) {
        column_.form.rows += rows;
        column_.form.defaults += defaults;
        extend_granule(rows);
    }

    void extend_granule(size_t rows) {
        granule_rows_.back() += rows;
        for (auto& [name, stream] : streams_)
            stream.flush();
    }

    void mark_all() {
        for (auto& [name, stream] : streams_)
            if (stream.writer)
                stream.writer->mark();
    }

    PartWriterState& part_;
    size_t position_;
    OutputColumn& column_;
    StreamPath path_;
    PathGroup path_group_;
    std::vector<std::string> listed_; ///< The streams, in the order of their first use.
    std::map<std::string, WideOutputStream> streams_;
    std::map<std::pair<std::string, bool>, std::shared_ptr<EncoderChoice>> alike_;
    SerializationPtr serialization_;
    std::optional<FlatStreams> flat_;
    std::vector<uint64_t> granule_rows_;
};

} // namespace

std::unique_ptr<ColumnWriter> open_wide_writer(PartWriterState& part, size_t column, DynamicStructures* structures,
                                               PathGroup path_group) {
    return std::make_unique<WideColumnWriter>(part, column, structures, path_group);
}

} // namespace parts
