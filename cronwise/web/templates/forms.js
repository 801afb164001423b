
// A double click acts once, even if the page is refreshed or replaced between its two clicks.
{
  const SLOWEST_DOUBLE_CLICK = 1500, root = document.documentElement;
  const changesSomething = (form) => form?.elements.page_id !== undefined;

  // The server knows a repeat by its page's id, so a refresh must not give a sent form a new one.
  let sentId;
  addEventListener("formdata", ({target, formData}) => {
    if (sentId && changesSomething(target)) formData.set("page_id", sentId);
  });

  // The next page has a new id, so its buttons wait until the second click can no longer come.
  let timer;
  const holdButtons = (since) => {
    const left = Math.min(SLOWEST_DOUBLE_CLICK, since + SLOWEST_DOUBLE_CLICK - Date.now());
    root.classList.toggle("just-sent", left > 0);
    clearTimeout(timer);
    timer = setTimeout(() => root.classList.remove("just-sent"), left);
  };
  const lastSent = (time) => {
    try {
      if (time) sessionStorage.sentAt = time;
      return Number(sessionStorage.sentAt ?? 0);
    } catch {
      return time ?? 0;  // The browser is set to block storage.
    }
  };
  addEventListener("submit", ({target}) => {
    if (!changesSomething(target)) return;
    sentId ??= target.elements.page_id.value;
    holdButtons(lastSent(Date.now()));
  });
  addEventListener("pageshow", ({persisted}) => {
    if (persisted && sentId) sentId = `${sentId}+`;  // After Back, a click is meant anew.
  });
  holdButtons(lastSent());

  // The browser counts clicks by the user's own setting, which may be slower still.
  addEventListener("click", (event) => {
    if (event.detail > 1 && changesSomething(event.target.closest("button")?.form)) event.preventDefault();
  });
}
