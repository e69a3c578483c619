// The reader's place: the user, the tab, the filters and the page. It is kept in the URL's fragment, so that a reload,
// Back and a copied link all return to it.

export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const addressOf = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;

// The browser cannot restore the scroll position itself, because the content arrives after the page has loaded.
history.scrollRestoration = "manual";

export const rememberScroll = () => history.replaceState({ scroll: scrollY }, "");

export const restoreScroll = (otherwise) => scrollTo(0, history.state?.scroll ?? otherwise);
