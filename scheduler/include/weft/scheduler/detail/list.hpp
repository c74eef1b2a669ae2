#pragma once

namespace weft::detail {

/// The base of whatever is kept in a List.
template <class T>
struct ListNode {
  T* previous = nullptr;
  T* next = nullptr;
};

/// A doubly linked list of objects that it does not own. It never allocates.
template <class T>
class List {
 public:
  [[nodiscard]] bool empty() const noexcept { return front_ == nullptr; }
  [[nodiscard]] T* front() const noexcept { return front_; }
  [[nodiscard]] T* back() const noexcept { return back_; }
  /// `node` must be in this list or in none.
  [[nodiscard]] bool contains(const T& node) const noexcept {
    return node.previous != nullptr || front_ == &node;
  }

  void push_front(T& node) noexcept { link(node, nullptr, front_); }
  void push_back(T& node) noexcept { link(node, back_, nullptr); }

  void remove(T& node) noexcept {
    (node.previous ? node.previous->next : front_) = node.next;
    (node.next ? node.next->previous : back_) = node.previous;
    node.previous = node.next = nullptr;
  }

  T* pop_front() noexcept {
    T* node = front_;
    if (node) remove(*node);
    return node;
  }

 private:
  void link(T& node, T* previous, T* next) noexcept {
    node.previous = previous;
    node.next = next;
    (previous ? previous->next : front_) = &node;
    (next ? next->previous : back_) = &node;
  }

  T* front_ = nullptr;
  T* back_ = nullptr;
};

}  // namespace weft::detail
