#include "formats/codec/block_reader.h"

#include "formats/base/workers.h"
#include "formats/codec/stored_block.h"

#include <algorithm>

// Must agree with ClickHouse's CompressedReadBufferBase.

namespace parts {
namespace {

/// Read before a block's size is known. Small blocks then cost one system call.
constexpr uint64_t first_read_bytes = 4096;
/// Smaller blocks are not worth waking a thread for.
constexpr size_t min_read_ahead_bytes = 32 << 10;

/// A block that an idle thread decompresses before it is asked for.
struct BlockAhead {
    Bytes buffer;
    std::string_view plain;
    uint64_t stored_size = 0;
    std::optional<SideTask> task;
};

} // namespace

struct BlockReader::State {
    std::shared_ptr<const ReadableFile> file;
    uint64_t begin = 0;
    uint64_t size = 0;

    Bytes buffer;
    std::string_view plain; ///< Lies in `buffer`.
    bool loaded = false;
    uint64_t block = 0;
    uint64_t next_block = 0;
    std::optional<Position> end_of_previous;

    uint64_t known_block = UINT64_MAX; ///< The block whose header came with the last read.
    uint64_t known_size = 0;
    std::optional<FileHasher> hasher;
    std::optional<FileHasher> content_hasher;
    bool reads_ahead = false;
    std::unique_ptr<BlockAhead> ahead;

    /// Returns the block's stored size. Its `content` will lie in `out`.
    uint64_t load(uint64_t offset, Bytes& out, std::string_view& content) try {
        thread_local Bytes stored;
        const uint64_t left = size - offset;
        const auto read_up_to = [&](uint64_t wanted) {
            const size_t have = stored.size();
            if (const uint64_t total = std::min(wanted, left); total > have)
                file->read(begin + offset + have, stored.extend(total - have), total - have);
        };
        stored.clear();
        read_up_to(offset == known_block ? known_size + block_frame_bytes : first_read_bytes);
        const uint64_t stored_size = stored_block_size(view(stored), left);
        read_up_to(stored_size + block_frame_bytes);
        const std::string_view whole = view(stored).substr(0, stored_size);
        content = content_of_block(whole, out);
        if (hasher && hasher->size() == offset) {
            hasher->update(whole);
            if (content_hasher)
                content_hasher->update(content);
        }
        if (stored.size() >= stored_size + block_frame_bytes) {
            known_block = offset + stored_size;
            known_size = std::min<uint64_t>(
                block_checksum_bytes + parts::load<uint32_t>(whole.end() + block_checksum_bytes + 1), 16 << 20);
        }
        if (content.data() == out.data())
            return stored_size;
        // The thread's buffer changes hands, unless another file has made it much larger than this one needs.
        if (stored.capacity() <= 2 * content.size()) {
            out.swap(stored);
        } else {
            out.resize(content.size());
            content = {out.data(), content.copy(out.data(), content.size())};
        }
        return stored_size;
    } catch (const Error& error) {
        throw error.in(file->path()).at(begin + offset);
    }

    void load_next() {
        end_of_previous = loaded ? std::optional(Position{block, plain.size()}) : std::nullopt;
        loaded = false;
        block = next_block;
        if (const std::unique_ptr<BlockAhead> ready = std::move(ahead)) {
            ready->task->wait();
            buffer.swap(ready->buffer);
            plain = ready->plain;
            next_block += ready->stored_size;
        } else {
            next_block += load(block, buffer, plain);
        }
        loaded = true;
        if (reads_ahead && next_block < size && plain.size() >= min_read_ahead_bytes && SideTask::is_welcome()) {
            ahead = std::make_unique<BlockAhead>();
            ahead->task.emplace(
                [this, job = ahead.get(), at = next_block] { job->stored_size = load(at, job->buffer, job->plain); });
        }
    }
};

BlockReader::BlockReader(std::shared_ptr<const ReadableFile> file, uint64_t begin, uint64_t end)
    : state_(new State{.file = std::move(file), .begin = begin, .size = end - begin}) {}

BlockReader::~BlockReader() = default;

std::string_view BlockReader::fetch() {
    set_buffered({});
    while (state_->next_block < state_->size) {
        state_->load_next();
        if (!state_->plain.empty())
            return state_->plain;
    }
    return {};
}

void BlockReader::seek(Position position) {
    State& state = *state_;
    set_buffered({});
    if (!state.loaded || state.block != position.block) {
        if (position.block > state.size || (position.block == state.size && position.offset != 0))
            throw Error::damaged("a mark points past the end of this file").in(state.file->path());
        state.ahead.reset();
        state.loaded = false;
        state.next_block = position.block;
        if (position.offset == 0)
            return;
        state.load_next();
    }
    if (position.offset > state.plain.size())
        throw damaged("a mark points past the end of its block");
    set_buffered(state.plain.substr(position.offset));
}

bool BlockReader::stands_at(Position position) {
    const State& state = *state_;
    if (buffered().empty() && position == Position{state.next_block, 0})
        return true;
    const uint64_t offset = state.plain.size() - buffered().size();
    return state.loaded &&
           (position == Position{state.block, offset} || (offset == 0 && position == state.end_of_previous));
}

void BlockReader::hash_stored_bytes() {
    state_->hasher.emplace();
}

void BlockReader::read_ahead() {
    state_->reads_ahead = true;
}

std::optional<Hash128> BlockReader::whole_hash() const {
    if (state_->ahead || !state_->hasher || state_->hasher->size() != state_->size)
        return std::nullopt;
    return state_->hasher->hash();
}

void BlockReader::hash_content() {
    hash_stored_bytes();
    state_->content_hasher.emplace();
}

const FileHasher* BlockReader::whole_content() const {
    return state_->content_hasher && whole_hash() ? &*state_->content_hasher : nullptr;
}

Error BlockReader::damaged(std::string cause) const {
    return Error::damaged(std::move(cause)).in(state_->file->path()).at(state_->begin + state_->block);
}

std::string decompress_all(std::string_view blocks, uint64_t max_bytes) {
    Bytes padded;
    put_bytes(padded, blocks);
    Bytes plain;
    std::string all;
    for (size_t at = 0; at < blocks.size();) {
        try {
            const std::string_view rest = view(padded).substr(at);
            const uint64_t size = stored_block_size(rest, rest.size());
            unpack_block(rest.substr(0, size), plain);
            if (all.size() + plain.size() > max_bytes)
                throw Error::damaged("the file decompresses to more than it can hold");
            all += view(plain);
            at += size;
        } catch (const Error& error) {
            throw error.at(at);
        }
    }
    return all;
}

} // namespace parts
