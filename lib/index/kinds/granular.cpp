#include "lib/index/kinds/granular.h"

#include "formats/part/part_writer.h"
#include "lib/rows/part_batches.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts {
namespace {

using GranularIndexPtr = std::shared_ptr<const GranularIndex>;

size_t index_granule_count(const Part& part, const SkipIndexDefinition& index) {
    return part.granule_count() / index.granularity + (part.granule_count() % index.granularity != 0 ? 1 : 0);
}

/// The row after the last of an index granule.
uint64_t index_granule_end(const Part& part, const SkipIndexDefinition& index, size_t number) {
    const size_t first = number * index.granularity;
    return part.granule_starts[first + std::min<uint64_t>(index.granularity, part.granule_count() - first)];
}

class StoredGranules {
public:
    StoredGranules(const Part& part, const SkipIndexDefinition& index)
        : StoredGranules(part, part.find_skip_index(index.name).value()) {}

    [[nodiscard]] size_t size() const { return marks_.size(); }
    /// Fastest in ascending order.
    StoredGranule seek(size_t granule) {
        blocks_.seek(marks_.position(granule));
        return {blocks_, extension_};
    }

private:
    StoredGranules(const Part& part, const std::string& file) : StoredGranules(part, file, part.open(file)) {}
    StoredGranules(const Part& part, const std::string& file, const FileRange& range)
        : extension_(file.substr(file.rfind('.'))), marks_(part.read_marks(file.substr(0, file.rfind('.')))),
          blocks_(range.file, range.begin, range.end) {}

    std::string extension_;
    Marks marks_;
    BlockReader blocks_;
};

class GranularWriter final : public DerivedWriter {
public:
    GranularWriter(GranularIndexPtr index, PartFiles& files, std::string stem, std::string_view extension)
        : index_(std::move(index)), files_(files), stem_(std::move(stem)), extension_(extension) {}

    [[nodiscard]] const std::vector<NameAndType>& columns() const override { return index_->definition().key.columns; }

    Commit prepare(const Block& window, const WindowPlace& place) override {
        const uint64_t granularity = index_->definition().granularity;
        const std::vector<ColumnPtr> values = index_->values(window);
        const auto piece = std::make_shared<Piece>();
        std::unique_ptr<GranuleBuilder> builder;
        size_t begin = 0;
        const auto add_rows_before = [&](size_t end) {
            if (!builder)
                builder = index_->make_builder(GranularIndex::Purpose::write);
            builder->add(values, std::exchange(begin, end), end);
        };
        for (size_t i = 0; i < place.granule_starts.size(); ++i) {
            if ((place.earlier_granules + i) % granularity != 0)
                continue;
            if (place.granule_starts[i] != 0)
                add_rows_before(place.granule_starts[i]);
            if (!std::exchange(piece->closes, true)) {
                piece->head = std::exchange(builder, nullptr);
                continue;
            }
            builder->write(piece->payloads);
            builder->clear();
            piece->payload_ends.push_back(piece->payloads.size());
        }
        add_rows_before(window.rows);
        piece->tail = std::move(builder);
        return [this, piece] { commit(*piece); };
    }

    std::optional<std::string> finish() override {
        close_granule();
        if (granules_ != 0)
            files_.add_stream(stem_, extension_, *stream_, std::vector<uint64_t>(granules_, 1));
        return std::nullopt;
    }

private:
    /// A window's share: the end of an index granule, some whole ones, and rows of one that may go on.
    struct Piece {
        std::unique_ptr<GranuleBuilder> head;
        bool closes = false;
        Bytes payloads;
        std::vector<size_t> payload_ends;
        std::unique_ptr<GranuleBuilder> tail;
    };

    void commit(Piece& piece) {
        if (piece.head)
            extend_granule(std::move(piece.head));
        if (piece.closes)
            close_granule();
        size_t begin = 0;
        for (const size_t end : piece.payload_ends) {
            put_bytes(next_payload(), view(piece.payloads).substr(begin, end - begin));
            begin = end;
        }
        extend_granule(std::move(piece.tail));
    }
    void extend_granule(std::unique_ptr<GranuleBuilder> rows) {
        if (open_)
            open_->absorb(*rows);
        else
            open_ = std::move(rows);
    }
    void close_granule() {
        if (open_)
            std::exchange(open_, nullptr)->write(next_payload());
    }
    Bytes& next_payload() {
        const CodecChain& codec = files_.layout().default_codec;
        if (granules_++ == 0)
            stream_.emplace(files_.directory() + "/" + stem_ + extension_, Compressor(codec, codec, nullptr),
                            files_.layout().blocks);
        stream_->mark();
        return stream_->open_block();
    }

    GranularIndexPtr index_;
    PartFiles& files_;
    std::string stem_, extension_;
    std::optional<StreamWriter> stream_; ///< A part without rows has no index files.
    std::unique_ptr<GranuleBuilder> open_;
    size_t granules_ = 0;
};

class GranularVerifier final : public SkipIndexVerifier {
public:
    GranularVerifier(GranularIndexPtr index, const Part& part)
        : index_(std::move(index)), part_(part), stored_(part, index_->definition()),
          builder_(index_->make_builder(GranularIndex::Purpose::verify)) {
        const size_t count = index_granule_count(part, index_->definition());
        // Some servers give an index a final mark too.
        if (stored_.size() != count && stored_.size() != count + 1)
            throw Error::damaged(fmt::format("has {} granules, but the part needs {}", stored_.size(), count), {});
    }

    void add(const Block& rows) override {
        const std::vector<ColumnPtr> values = index_->values(rows);
        for (size_t done = 0; done < rows.rows;) {
            const uint64_t end_row = index_granule_end(part_, index_->definition(), number_);
            const size_t count = std::min<uint64_t>(rows.rows - done, end_row - row_);
            builder_->add(values, done, done + count);
            done += count;
            row_ += count;
            if (row_ == end_row)
                verify_granule();
        }
    }
    void finish() override {}

private:
    void verify_granule() {
        if (first_row_ != row_ && !builder_->is_covered_by(stored_.seek(number_)))
            throw Error::damaged(fmt::format("lacks values that rows {} to {} have", first_row_, row_ - 1), {});
        builder_->clear();
        first_row_ = row_;
        ++number_;
    }

    GranularIndexPtr index_;
    const Part& part_;
    StoredGranules stored_;
    std::unique_ptr<GranuleBuilder> builder_;
    size_t number_ = 0;
    uint64_t first_row_ = 0, row_ = 0;
};

class GranularJudge final : public MarkJudge {
public:
    GranularJudge(const GranularCondition& condition, const SkipSearch& search)
        : condition_(condition), search_(search) {
        if (search.unstored == nullptr)
            stored_.emplace(search.part, condition.index());
    }

    [[nodiscard]] size_t span() const override { return condition_.index().granularity; }

    bool may_match(size_t number, std::vector<bool>& leaves) override {
        if (given_up_)
            return true;
        const std::optional<bool> verdict = judge(number, leaves);
        // Where leaves are combined, ClickHouse gives up on a set index at its first overflow in a part.
        given_up_ = !verdict && search_.combines_leaves;
        return verdict.value_or(true);
    }

private:
    std::optional<bool> judge(size_t number, std::vector<bool>& leaves) {
        if (stored_)
            return number < stored_->size() ? condition_.may_match(stored_->seek(number), leaves) : std::nullopt;
        ByteReader in((*search_.unstored)[number]);
        return condition_.may_match({in, {}}, leaves);
    }

    const GranularCondition& condition_;
    const SkipSearch& search_;
    std::optional<StoredGranules> stored_;
    bool given_up_ = false;
};

} // namespace

void visit_stored_granules(const Part& part, const SkipIndexDefinition& index,
                           const std::function<void(StoredGranule)>& visit) {
    StoredGranules stored(part, index);
    for (size_t granule = 0; granule < std::min<size_t>(stored.size(), index_granule_count(part, index)); ++granule)
        visit(stored.seek(granule));
}

WriterFactory GranularIndex::plan_writer(const DerivedOutput& output) const {
    return [index = GranularIndexPtr(shared_from_this(), this), stream = stream_name(output),
            extension = extension(output)](PartFiles& files) {
        return DerivedWriters{std::make_shared<GranularWriter>(index, files, files.index_stem_of(stream), extension)};
    };
}

std::unique_ptr<SkipIndexVerifier> GranularIndex::open_verifier(const Part& part) const {
    return std::make_unique<GranularVerifier>(GranularIndexPtr(shared_from_this(), this), part);
}

std::unique_ptr<MarkJudge> GranularCondition::open(const SkipSearch& search) const {
    return std::make_unique<GranularJudge>(*this, search);
}

std::vector<std::string> build_index_granules(const SkipIndexDefinition& index, const Part& part,
                                              const TableDefinition& table) {
    const auto granular = std::dynamic_pointer_cast<const GranularIndex>(SkipIndex::bind(index));
    if (!granular)
        throw Error::refused(fmt::format("a {} index can be judged only where it is stored", index.type));
    const auto builder = granular->make_builder(GranularIndex::Purpose::write);
    PartBatches rows(part, &table, names_of(index.key.columns));
    std::vector<std::string> granules;
    while (granules.size() < index_granule_count(part, index)) {
        for (const uint64_t end = index_granule_end(part, index, granules.size()); rows.position() < end;) {
            const Block block =
                rows.next({.rows = std::min<uint64_t>(BatchLimits().rows, end - rows.position())}).value();
            builder->add(granular->values(block), 0, block.rows);
        }
        Bytes payload;
        builder->write(payload);
        builder->clear();
        granules.emplace_back(view(payload));
    }
    return granules;
}

} // namespace parts
