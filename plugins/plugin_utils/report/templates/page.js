// The file holds the time of reading, so that it is the same for the same plan.
for (const time of document.querySelectorAll("time")) {
  const minutes = Math.max((Date.now() - Date.parse(time.dateTime)) / 60000, 0);
  const [size, unit] = minutes < 120 ? [1, "minute"] : minutes < 2880 ? [60, "hour"] : [1440, "day"];
  time.title = time.dateTime;
  time.textContent = new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / size), unit);
}
