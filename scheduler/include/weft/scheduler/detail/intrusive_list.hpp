#pragma once

#include <boost/intrusive/list.hpp>

namespace weft::detail {

/// The base of whatever is kept in an IntrusiveList. Neither does anything when it is destroyed.
using ListHook =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;
/// For an object that has to know whether it is listed.
using SafeListHook = boost::intrusive::list_base_hook<>;

/// Two words in size. `T` may be incomplete where the list is declared.
template <class T, class Hook = ListHook>
using IntrusiveList = boost::intrusive::list<T, boost::intrusive::base_hook<Hook>,
                                             boost::intrusive::constant_time_size<false>>;

/// Removes the first element. Null if there is none.
template <class List>
typename List::pointer take_front(List& list) noexcept {
  if (list.empty()) return nullptr;
  const typename List::pointer front = &list.front();
  list.pop_front();
  return front;
}

}  // namespace weft::detail
