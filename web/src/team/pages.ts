import { go, linkAt, type Place, useRoute } from "../shell/navigation";

export const linkToPage = (page: string, params: Place = {}) => linkAt({ page, ...params });
export const goToPage = (page: string, params: Place = {}) => go({ page, ...params });
export const usePageParams = () => useRoute((route) => route.params);
