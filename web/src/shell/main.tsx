import { createRoot } from "react-dom/client";
import "../styles/explorer.css";
import { acceptSignInLinks } from "../api/session";
import { App } from "./App";

acceptSignInLinks();
createRoot(document.getElementById("app") as HTMLElement).render(<App />);
