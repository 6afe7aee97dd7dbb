// This browser is not paired, or no longer. What it kept is nothing for the next person to see.

localStorage.clear();
sessionStorage.clear();
void navigator.clearAppBadge?.();
void self.caches?.delete("device");
